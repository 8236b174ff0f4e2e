#pragma once

#include <span>

#include "frame.h"
#include "graph/algebra.hpp"
#include "opencv2/dnn_cuda/interface.hpp"

// A plan gets a batch of frames as a table of int32, with a kernels::FrameRecord in each row.
namespace cv::dnn_cuda {

inline constexpr std::int64_t kRecordWords = sizeof(kernels::FrameRecord) / sizeof(std::int32_t);

/// The size of a model's input.
struct Canvas {
    std::int64_t channels = 0, height = 0, width = 0;
};

/// Fails on a frame that makes no sense.
[[nodiscard]] kernels::FrameRecord recordOf(const Frame& frame, Fit fit, const Canvas& canvas);

/// The memory that a record's pixels and its chroma lie in. The second may be empty.
[[nodiscard]] std::array<std::span<const unsigned char>, 2> planesOf(const kernels::FrameRecord& record);

/// (batch, channels, height, width), not yet normalised.
[[nodiscard]] Term readFrames(const Term& records, const Preprocessing& preprocessing, const Canvas& canvas);

/// From the input's pixels to those of each frame. `axis` is 0 for x and 1 for y, and has the batch first.
[[nodiscard]] Term lengthInFrame(const Term& length, const Term& records, const Term& axis);
[[nodiscard]] Term positionInFrame(const Term& position, const Term& records, const Term& axis);

}  // namespace cv::dnn_cuda
