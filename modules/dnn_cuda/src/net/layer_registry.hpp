#pragma once

#include <opencv2/dnn/dnn.hpp>

namespace cv::dnn_cuda {

/// Whether a layer that was made for `type` computes what OpenCV's layer of that type does.
[[nodiscard]] bool isOpenCvsOwn(const dnn::Layer& instance, const String& type);

}  // namespace cv::dnn_cuda
