#pragma once

#include <string_view>

#include "graph/model.hpp"

namespace cv::dnn_cuda {

/// The results that a name stands for: a tensor of the model, or a layer as OpenCV's ONNX importer names it.
[[nodiscard]] std::vector<TensorId> tensorsNamed(const Model& model, std::string_view name);

/// The empty name is the first input.
[[nodiscard]] TensorId inputNamed(const Model& model, std::string_view name);

}  // namespace cv::dnn_cuda
