#pragma once

#include "graph/model.hpp"
#include "opencv2/dnn_cuda/interface.hpp"
#include "opencv2/dnn_cuda/options.hpp"

namespace cv::dnn_cuda {

/// All that an engine is built from. It holds for any GPU and any later release.
struct Blueprint {
    std::shared_ptr<const Model> model;
    Options options;
    Interface interface;
};

}  // namespace cv::dnn_cuda
