#pragma once

#include "graph/algebra.hpp"

// Rearranging and indexing Terms. Negative axes count from the end.
namespace cv::dnn_cuda {

/// Whether it is its producer's input under another shape.
[[nodiscard]] bool isReshaped(const Term& x);

Term restride(const Term& x, StridedView view);
Term reshape(const Term& x, const Shape& shape);
inline Term flatten(const Term& x) { return reshape(x, {x.count()}); }
Term transpose(const Term& x, const Axes& order);
Term swapAxes(const Term& x, int a, int b);
Term moveAxis(const Term& x, int from, int to);

/// With unit axes in front.
Term withRank(const Term& x, int rank);
/// The elements of `x` along one axis of a tensor whose other axes are units.
Term alongAxis(const Term& x, int axis, int rank);
/// With a unit axis that will be number `axis`.
Term unsqueeze(const Term& x, int axis);
/// Without the given unit axes.
Term squeeze(const Term& x, const Axes& axes);
/// With one axis replaced by several.
Term splitAxis(const Term& x, int axis, const Shape& parts);
/// With `count` axes from `axis` on replaced by one.
Term mergeAxes(const Term& x, int axis, int count);

Term expand(const Term& x, const Shape& shape);
Term slice(const Term& x, int axis, std::int64_t start, std::int64_t count, std::int64_t step = 1);
inline Term flip(const Term& x, int axis) { return slice(x, axis, x.extent(axis) - 1, x.extent(axis), -1); }
/// One position of an axis, which goes.
inline Term element(const Term& x, int axis, std::int64_t index) {
    return squeeze(slice(x, axis, index, 1), {x.normalizeAxis(axis)});
}
Term concat(const Terms& parts, int axis);
/// Along a new axis.
Term stack(Terms parts, int axis);

/// 0, 1, ..., count - 1
Term iota(Builder& builder, std::int64_t count, DataType type = DataType::Int64);
/// Each element's index along an axis of `x`, broadcastable against it.
Term positions(const Term& x, int axis, DataType type = DataType::Int64);

/// The last axes of `source` are indexed by `indices`, which are clamped to their range. The other axes, and the
/// indices, broadcast to the result.
Term fetch(const Term& source, const Terms& indices);
/// `fetch` along the given axes. The indices have the rank of `x`, and give the result's extents on those axes.
Term takeAlong(const Term& x, const Axes& axes, const Terms& indices);
/// The axes of `indices` replace `axis`.
Term take(const Term& x, int axis, const Term& indices);

/// Adds `before` and `after` elements of `value` to each axis; negative amounts crop.
Term padConstant(const Term& x, const Ints& before, const Ints& after, const Argument& value);
Term padAxis(const Term& x, int axis, std::int64_t before, std::int64_t after, const Argument& value);

}  // namespace cv::dnn_cuda
