#include "graph/layout.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/arithmetic.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda {
namespace {

/// Of all extents but zeros, so that an empty shape can't hide one that is out of range.
std::int64_t checkedVolume(std::span<const std::int64_t> shape) {
    std::int64_t volume = 1;
    for (const std::int64_t extent : shape) {
        if (extent < 0) refuse("the shape {} has a negative extent", toString({shape.begin(), shape.end()}));
        volume = checkedProduct(volume, std::max<std::int64_t>(extent, 1));
    }
    return volume;
}

}  // namespace

std::int64_t elementCount(std::span<const std::int64_t> shape) {
    const std::int64_t volume = checkedVolume(shape);
    return std::ranges::contains(shape, 0) ? 0 : volume;
}

void requireWithinLimits(const Shape& shape) {
    limits::kRank.require(shape.size());
    const std::int64_t volume = checkedVolume(shape);
    withContext([&] { return "the shape " + toString(shape); }, [&] { limits::kElements.require(volume); });
}

std::string toString(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

Shape broadcastShapes(const Shape& a, const Shape& b) {
    Shape result = a.size() >= b.size() ? a : b;
    const Shape& shorter = a.size() >= b.size() ? b : a;
    for (std::size_t i = 0; i < shorter.size(); ++i) {
        std::int64_t& extent = result[result.size() - shorter.size() + i];
        if (extent != shorter[i] && extent != 1 && shorter[i] != 1) {
            fail("the shapes {} and {} can't be broadcast together", toString(a), toString(b));
        }
        if (extent == 1) extent = shorter[i];
    }
    return result;
}

Axes axisRange(int begin, int end) {
    Axes axes(std::max(end - begin, 0));
    std::ranges::iota(axes, begin);
    return axes;
}

Axes otherAxes(const Axes& axes, int rank) {
    Axes others = axisRange(0, rank);
    std::erase_if(others, [&](int axis) { return std::ranges::contains(axes, axis); });
    return others;
}

Ints pick(const Ints& values, const Axes& axes) {
    Ints picked(axes.size());
    std::ranges::transform(axes, picked.begin(), [&](int axis) { return values.at(axis); });
    return picked;
}

Layout Layout::contiguous(Shape shape) {
    const Axes order = axisRange(0, rankOf(shape));
    return dense(std::move(shape), order);
}

Layout Layout::dense(Shape shape, const Axes& order) {
    Ints strides(shape.size());
    std::int64_t stride = 1;
    for (const int axis : std::views::reverse(order)) {
        strides[axis] = stride;
        stride = checkedProduct(stride, std::max<std::int64_t>(shape[axis], 1));
    }
    return {std::move(shape), std::move(strides)};
}

bool Layout::isContiguous() const {
    std::int64_t expected = 1;
    for (int axis = rank() - 1; axis >= 0; --axis) {
        if (shape[axis] > 1 && strides[axis] != expected) return false;
        expected *= shape[axis];
    }
    return true;
}

bool Layout::matches(const Layout& other) const {
    return shape == other.shape && offset == other.offset && broadcastStrides(rank()) == other.broadcastStrides(rank());
}

Axes Layout::axisOrder() const {
    Axes order = axisRange(0, rank());
    // A unit axis has the stride of the axis just outside it, so of two equal strides the unit axis is the inner.
    std::ranges::stable_sort(order, std::greater{}, [&](int axis) {
        return std::pair(strides[axis] == 0 ? std::numeric_limits<std::int64_t>::max() : std::abs(strides[axis]),
                         shape[axis] > 1);
    });
    return order;
}

std::pair<std::int64_t, std::int64_t> Layout::bounds() const {
    if (elementCount(shape) == 0) return {offset, offset};
    std::pair<std::int64_t, std::int64_t> range{offset, offset + 1};
    for (int axis = 0; axis < rank(); ++axis) {
        (strides[axis] < 0 ? range.first : range.second) += (shape[axis] - 1) * strides[axis];
    }
    return range;
}

std::optional<Layout> Layout::reshaped(const Shape& target) const {
    Layout result = contiguous(target);
    result.offset = offset;
    if (elementCount(shape) == 0) return result;
    // From the innermost axis out, `run` elements lie `stride` apart and wait to be dealt to the target's axes.
    std::int64_t run = 1;
    std::int64_t stride = 1;
    int source = rank();
    for (int axis = rankOf(target) - 1; axis >= 0; --axis) {
        while (run % target[axis] != 0) {
            if (shape[--source] == 1) continue;
            if (run == 1) stride = strides[source];
            if (strides[source] != stride * run) return std::nullopt;
            run *= shape[source];
        }
        result.strides[axis] = stride;
        stride *= target[axis];
        run /= target[axis];
    }
    // A batch of one keeps the stride that a larger one would have.
    if (rank() > 0 && result.rank() > 0 && shape[0] == 1 && target[0] == 1)
        result.strides[0] = std::max(result.strides[0], strides[0]);
    return result;
}

Layout Layout::sliced(int axis, std::int64_t start, std::int64_t extent) const {
    Layout result = *this;
    result.shape[axis] = extent;
    result.offset += start * strides[axis];
    return result;
}

Ints Layout::broadcastStrides(int rank) const {
    Ints result(rank);
    for (int axis = 0; axis < rank; ++axis) result[axis] = shape[axis] == 1 ? 0 : strides[axis];
    return result;
}

}  // namespace cv::dnn_cuda
