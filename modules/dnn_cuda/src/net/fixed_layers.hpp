#pragma once

#include "graph/profile.hpp"
#include "net/net_model.hpp"

namespace cv::dnn_cuda {

/// A model of a Net's layers in which OpenCV's own ones no longer need the Net, for each shape of the profile.
[[nodiscard]] Model withFixedLayers(Model model, const Profile& profile);

}  // namespace cv::dnn_cuda
