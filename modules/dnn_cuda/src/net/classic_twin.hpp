// OpenCV 5's new engine rewrites a TensorFlow or TFLite graph as it reads it. So we keep the file, and read it again
// for the classic engine if the Net comes to run on CUDA. Any other Net passes through these functions unchanged.
#pragma once

#include <string_view>

#include <opencv2/dnn/dnn.hpp>

namespace cv::dnn_cuda {

dnn::Net withTwinOfFiles(const dnn::Net& net, const String& model, const String& config,
                         const std::vector<String>& extraOutputs = {});
dnn::Net withTwinOfBytes(const dnn::Net& net, std::string_view model, std::string_view config,
                         const std::vector<String>& extraOutputs = {});

inline std::string_view viewOfBytes(const std::vector<uchar>& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace cv::dnn_cuda
