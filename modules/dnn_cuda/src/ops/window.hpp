#pragma once

#include "ops/node_context.hpp"

namespace cv::dnn_cuda {

/// A window as ONNX's attributes give it.
struct PaddedWindow {
    Window window;
    Ints padsAfter;

    /// From the attributes "strides", "dilations" and "pads". "auto_pad" is left to the caller.
    [[nodiscard]] static PaddedWindow of(const NodeContext& c, const Shape& extents);

    /// Fails unless each list has a number within its limits for each axis.
    void requireSound() const;

    /// How far the window reaches along an axis.
    [[nodiscard]] std::int64_t reach(int axis) const { return (window.extents[axis] - 1) * window.dilations[axis] + 1; }

    /// Shares out the padding of an axis as "auto_pad" says.
    void padEvenly(int axis, std::int64_t total, std::string_view autoPad);
};

[[nodiscard]] std::string_view autoPadOf(const NodeContext& c);

/// A window that slides over an input, with "auto_pad" and "ceil_mode" applied.
struct SlidingWindow : PaddedWindow {
    SlidingWindow(const NodeContext& c, const Shape& extents, const Shape& input);
    SlidingWindow(PaddedWindow padded, Shape output) : PaddedWindow(std::move(padded)), positions(std::move(output)) {}

    Shape positions;  ///< the output's spatial extents
};

/// The extents that follow batch and channels.
[[nodiscard]] inline Shape spatialExtents(const Term& x) { return pick(x.shape(), axisRange(2, x.rank())); }

}  // namespace cv::dnn_cuda
