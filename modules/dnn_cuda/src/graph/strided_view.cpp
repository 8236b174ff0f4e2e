#include "graph/strided_view.hpp"

namespace cv::dnn_cuda {

StridedView StridedView::permutation(const Shape& source, const Axes& order) {
    StridedView view{.starts = Ints(source.size())};
    for (const int axis : order) {
        view.shape.push_back(axis < 0 ? 1 : source[axis]);
        view.axes.push_back(axis < 0 ? Axis{} : Axis{axis, 1});
    }
    return view;
}

std::optional<StridedView> StridedView::splitting(const Shape& source, const Shape& target) {
    StridedView view{target, std::vector<Axis>(target.size()), Ints(source.size())};
    int from = rankOf(source);
    std::int64_t left = 1;  // of the source's axis `from`
    for (int axis = rankOf(target) - 1; axis >= 0; --axis) {
        if (target[axis] == 1) continue;
        while (left == 1) left = source[--from];
        if (left % target[axis] != 0) return std::nullopt;
        view.axes[axis] = {from, source[from] / left};
        left /= target[axis];
    }
    return view;
}

Layout StridedView::appliedTo(const Layout& source) const {
    Layout result{shape, {}, source.offset};
    for (const Axis& axis : axes)
        result.strides.push_back(axis.step == 0 ? 0 : axis.step * source.strides[axis.source]);
    for (int axis = 0; axis < source.rank(); ++axis) result.offset += starts[axis] * source.strides[axis];
    return result;
}

StridedView StridedView::after(const StridedView& first) const {
    StridedView both{shape, {}, first.starts};
    for (const Axis& axis : axes) {
        const Axis inner = axis.step == 0 ? Axis{} : first.axes[axis.source];
        both.axes.push_back({inner.source, inner.step * axis.step});
    }
    for (std::size_t axis = 0; axis < starts.size(); ++axis) {
        const Axis& inner = first.axes[axis];
        if (inner.step != 0) both.starts[inner.source] += starts[axis] * inner.step;
    }
    return both;
}

bool StridedView::isRearrangement(const Shape& source) const {
    const Layout layout = appliedTo(Layout::contiguous(source));
    return elementCount(shape) == elementCount(source) && layout.matches(Layout::dense(shape, layout.axisOrder()));
}

std::optional<Layout> StridedView::sourceLayout(const Shape& source, const Layout& layout) const {
    if (!isRearrangement(source)) return std::nullopt;
    Layout candidate{source, Ints(source.size()), layout.offset};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (axes[axis].step == 1 && shape[axis] > 1) candidate.strides[axes[axis].source] = layout.strides[axis];
    }
    if (!appliedTo(candidate).matches(layout)) return std::nullopt;
    return candidate;
}

}  // namespace cv::dnn_cuda
