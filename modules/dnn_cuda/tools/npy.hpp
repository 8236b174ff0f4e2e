#pragma once

#include <filesystem>

#include "graph/tensor.hpp"

namespace cv::dnn_cuda::tool {

/// NumPy's format, in either axis order and byte order. The result is contiguous.
[[nodiscard]] Tensor readNpy(const std::filesystem::path& path);

/// NumPy has no bfloat16, so that is written as float32.
void writeNpy(const std::filesystem::path& path, const Tensor& tensor);

}  // namespace cv::dnn_cuda::tool
