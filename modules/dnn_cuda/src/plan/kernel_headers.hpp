#pragma once

#include <span>

#include "opencv2/dnn_cuda/csl/nvrtc.hpp"

namespace cv::dnn_cuda {

/// The files of kernels/, which the build embeds.
[[nodiscard]] std::span<const csl::Header> kernelHeaders();

}  // namespace cv::dnn_cuda
