#pragma once

#include "layers/layer_description.hpp"
#include "net/layer_data.hpp"

namespace cv::dnn_cuda {

/// A copy of what one of OpenCV's own layers is now: programs write to its blobs and public fields.
[[nodiscard]] LayerDescription describeLayer(const LayerData& data, const dnn::Layer& instance);

/// Of the public fields that a description holds.
[[nodiscard]] Digest digestOfFields(const dnn::Layer& instance);

}  // namespace cv::dnn_cuda
