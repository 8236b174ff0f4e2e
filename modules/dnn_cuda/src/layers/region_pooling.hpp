#pragma once

#include "layers/layer_context.hpp"

namespace cv::dnn_cuda {

/// Fast R-CNN's ROI pooling, or R-FCN's position-sensitive one. Input 1 has rows of (picture, left, top, right,
/// bottom).
Term poolRegions(const LayerContext& c);

}  // namespace cv::dnn_cuda
