#pragma once

#include "graph/primitive.hpp"
#include "graph/tensor.hpp"

// The primitives whose results depend on the order of their elements.
namespace cv::dnn_cuda {

[[nodiscard]] Tensor sortRows(const Sort& sort, const Tensor& keys);
[[nodiscard]] Tensor scanRows(const Scan& scan, const Tensor& input);
[[nodiscard]] Tensor scatterRows(const Scatter& scatter, const Tensor& data, const Tensor& targets,
                                 const Tensor& updates);
[[nodiscard]] Tensor suppressBoxes(const Suppress& suppress, const Tensor& boxes, const Tensor& groups);

}  // namespace cv::dnn_cuda
