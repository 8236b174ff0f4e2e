#pragma once

#include "graph/primitive.hpp"
#include "graph/tensor.hpp"

// The primitives that sum or compare over a window. Results are contiguous, in a 64-bit type.
namespace cv::dnn_cuda {

[[nodiscard]] Tensor convolve(const Convolution& convolution, const Tensor& input, const Tensor& filter,
                              const Shape& shape);
[[nodiscard]] Tensor multiplyMatrices(const Tensor& a, const Tensor& b, const Shape& shape);
[[nodiscard]] Tensor attend(const Attention& attention, const std::vector<Tensor>& inputs, const Shape& shape);
[[nodiscard]] Tensor poolWindows(const Pool& pool, const Tensor& input, const Shape& shape);

}  // namespace cv::dnn_cuda
