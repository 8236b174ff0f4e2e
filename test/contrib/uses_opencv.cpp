// Exits with 0 if DNN_BACKEND_CUDA of the OpenCV that it is linked to is ours.
#include <iostream>

#include <opencv2/core/cuda.hpp>
#include <opencv2/dnn.hpp>

namespace {

void check() {
    cv::dnn::LayerParams params;
    params.set("num_output", 1);
    params.set("bias_term", false);
    params.blobs = {cv::Mat(1, 4, CV_32F, 1.0 / 3)};
    cv::dnn::Net net;
    net.addLayerToPrev("sum", "InnerProduct", params);
    net.setPreferableBackend(cv::dnn::DNN_BACKEND_CUDA);
    net.setPreferableTarget(cv::dnn::DNN_TARGET_CUDA_FP16);
    net.setInput(cv::Mat(1, 4, CV_32F, 3));
    CV_Assert(net.forward().at<float>(0) == 12 * 0.333251953125F);  // a third in FP16

    CV_Assert(cv::cuda::getCudaEnabledDeviceCount() == 0);
    try {
        cv::cuda::setDevice(0);
    } catch (const cv::Exception& error) {
        CV_Assert(error.code != cv::Error::GpuNotSupported);
    }
}

}  // namespace

int main() {
    try {
        check();
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
