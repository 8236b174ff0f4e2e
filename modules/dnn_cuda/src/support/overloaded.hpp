#pragma once

namespace cv::dnn_cuda {

/// One visitor from several lambdas.
template <class... Functions>
struct Overloaded : Functions... {
    using Functions::operator()...;
};

template <class... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

}  // namespace cv::dnn_cuda
