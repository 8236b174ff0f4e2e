#pragma once

#include "graph/primitive.hpp"
#include "graph/tensor.hpp"

namespace cv::dnn_cuda {

[[nodiscard]] Tensor readFrames(const ReadFrames& reading, const Tensor& records, const Shape& shape);

}  // namespace cv::dnn_cuda
