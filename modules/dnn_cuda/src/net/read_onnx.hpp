#pragma once

#include <functional>

#include <opencv2/dnn/dnn.hpp>

#include "onnx/import.hpp"

namespace cv::dnn_cuda {

/// Reads a model with both importers: OpenCV's, in `stock`, makes the Net, and ours the model that runs on CUDA.
[[nodiscard]] dnn::Net readOnnx(const std::function<onnx::Source()>& open, const std::function<dnn::Net()>& stock);

}  // namespace cv::dnn_cuda
