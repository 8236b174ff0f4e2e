#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "graph/layout.hpp"

namespace cv::dnn_cuda {

/// Any mix of transposing, slicing, flipping, broadcasting and splitting axes. Whatever the layout of its source,
/// strides can express it.
struct StridedView {
    /// Each step along an axis of the view moves `step` along the axis `source`. A step of zero needs no source.
    struct Axis {
        int source = 0;
        std::int64_t step = 0;

        bool operator==(const Axis&) const = default;
        [[nodiscard]] auto fields() const { return std::tie(source, step); }
    };

    Shape shape;
    std::vector<Axis> axes;
    Ints starts;  ///< by axis of the source

    [[nodiscard]] auto fields() const { return std::tie(shape, axes, starts); }

    /// Axis i of the view is axis `order[i]` of the source. A negative entry is a new unit axis.
    [[nodiscard]] static StridedView permutation(const Shape& source, const Axes& order);

    /// The view that reshapes, if that takes no merging of axes.
    [[nodiscard]] static std::optional<StridedView> splitting(const Shape& source, const Shape& target);

    [[nodiscard]] Layout appliedTo(const Layout& source) const;

    /// This view of the result of `first`, as one view.
    [[nodiscard]] StridedView after(const StridedView& first) const;

    /// Whether it shows each element of the source exactly once, and flips nothing.
    [[nodiscard]] bool isRearrangement(const Shape& source) const;

    /// The layout that the source must have for the view to have `layout`, if there is one.
    [[nodiscard]] std::optional<Layout> sourceLayout(const Shape& source, const Layout& layout) const;
};

}  // namespace cv::dnn_cuda
