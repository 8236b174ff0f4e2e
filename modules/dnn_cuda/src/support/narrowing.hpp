#pragma once

#include <cstddef>
#include <span>

namespace cv::dnn_cuda {

/// Whether this CPU narrows floats as fast as it copies them.
[[nodiscard]] bool narrowsQuickly();

/// Rounds floats to FP16, with the same bits as the GPU. Neither side need be aligned.
/// They are also copied `aside`, if that is given, and past the caches.
void narrowFloats(std::byte* halves, std::span<const std::byte> floats, std::byte* aside = nullptr);

}  // namespace cv::dnn_cuda
