#pragma once

#include <string_view>

#include "graph/model.hpp"

namespace cv::dnn_cuda {

/// The node that OpenCV's ONNX importer made a layer from.
[[nodiscard]] std::string_view nodeNameOf(std::string_view layer);

/// The results that a name stands for: a tensor of the model, or one of OpenCV's layers.
[[nodiscard]] std::vector<TensorId> tensorsNamed(const Model& model, std::string_view name);

/// The empty name is the first input.
[[nodiscard]] TensorId inputNamed(const Model& model, std::string_view name);

}  // namespace cv::dnn_cuda
