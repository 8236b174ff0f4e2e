#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "opencv2/dnn_cuda/types.hpp"

namespace cv::dnn_cuda {

using Ints = std::vector<std::int64_t>;
using Axes = std::vector<int>;

[[nodiscard]] inline int rankOf(const Shape& shape) { return static_cast<int>(shape.size()); }

/// Fails on a negative extent, and on a product out of range.
[[nodiscard]] std::int64_t elementCount(std::span<const std::int64_t> shape);

/// Fails if a tensor can't have it. No product of its extents then comes near overflowing.
void requireWithinLimits(const Shape& shape);

/// As in "[1, 3, 224, 224]".
[[nodiscard]] std::string toString(const Shape& shape);

/// NumPy's broadcasting.
[[nodiscard]] Shape broadcastShapes(const Shape& a, const Shape& b);

/// begin, begin + 1, ..., end - 1
[[nodiscard]] Axes axisRange(int begin, int end);

/// The axes below `rank` that are not among `axes`.
[[nodiscard]] Axes otherAxes(const Axes& axes, int rank);

template <class T>
[[nodiscard]] std::vector<T> joined(std::vector<T> front, const std::vector<T>& back) {
    front.insert(front.end(), back.begin(), back.end());
    return front;
}

/// values[axes[0]], values[axes[1]], ...
[[nodiscard]] Ints pick(const Ints& values, const Axes& axes);

/// Where each element of a tensor lies in its buffer, in elements.
struct Layout {
    Shape shape;
    Ints strides;
    std::int64_t offset = 0;

    bool operator==(const Layout&) const = default;
    [[nodiscard]] auto fields() const { return std::tie(shape, strides, offset); }

    [[nodiscard]] static Layout contiguous(Shape shape);
    /// Without gaps, with the axes of `order` from outermost to innermost.
    [[nodiscard]] static Layout dense(Shape shape, const Axes& order);

    [[nodiscard]] int rank() const { return rankOf(shape); }
    [[nodiscard]] bool isContiguous() const;

    /// Whether both put every element in the same place. The strides of unit axes mean nothing.
    [[nodiscard]] bool matches(const Layout& other) const;

    /// From outermost to innermost. Axes that don't move (broadcast ones) come first.
    [[nodiscard]] Axes axisOrder() const;

    /// The first element that is used, and the one after the last.
    [[nodiscard]] std::pair<std::int64_t, std::int64_t> bounds() const;

    /// The same elements in row-major order under another shape, if strides can express that.
    [[nodiscard]] std::optional<Layout> reshaped(const Shape& target) const;

    [[nodiscard]] Layout sliced(int axis, std::int64_t start, std::int64_t extent) const;

    /// The strides of the first `rank` axes, with zero for unit axes, which then broadcast.
    [[nodiscard]] Ints broadcastStrides(int rank) const;
};

}  // namespace cv::dnn_cuda
