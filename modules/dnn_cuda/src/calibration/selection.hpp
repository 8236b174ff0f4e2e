#pragma once

#include <vector>

#include "graph/model.hpp"

namespace cv::dnn_cuda {

/// The tensors that INT8 stores as bytes, in order: the inputs of the products that integers speed up, and the large
/// feature maps that would be left between them.
[[nodiscard]] std::vector<TensorId> tensorsToQuantize(const Graph& graph);

}  // namespace cv::dnn_cuda
