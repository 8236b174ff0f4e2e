#pragma once

#include <stdexcept>

namespace cv::dnn_cuda {

/// Every failure of the core library. The OpenCV adapter turns it into a `cv::Exception`.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace cv::dnn_cuda
