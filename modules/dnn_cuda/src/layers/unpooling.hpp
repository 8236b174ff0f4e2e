#pragma once

#include "layers/layer_context.hpp"

namespace cv::dnn_cuda {

/// Puts each element of input 0 where input 1 says within its plane, and zeros elsewhere. The last of several wins.
Term unpool(const LayerContext& c);

}  // namespace cv::dnn_cuda
