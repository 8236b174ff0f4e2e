#include "net/net_fixture.hpp"

#include <opencv2/imgproc.hpp>

#include "net/net_state.hpp"
#include "npy.hpp"

namespace cv::dnn_cuda::test {

const Mat& astronaut() {
    static const Mat kPicture = [] {
        const char* chosen = std::getenv("DNN_CUDA_TEST_PICTURE");
        const Tensor rgb = tool::readNpy(chosen != nullptr ? chosen : TEST_PICTURE);
        Mat bgr;
        cvtColor(Mat(static_cast<int>(rgb.shape()[0]), static_cast<int>(rgb.shape()[1]), CV_8UC3, rgb.bytes().data()),
                 bgr, COLOR_RGB2BGR);
        return bgr;
    }();
    return kPicture;
}

testing::AssertionResult isClose(const Mat& actual, const Mat& expected, Tolerance tolerance) {
    return isClose(viewOf(actual), viewOf(expected), tolerance);
}

testing::AssertionResult isClose(const std::vector<Mat>& actual, const std::vector<Mat>& expected,
                                 Tolerance tolerance) {
    const auto tensorsOf = [](const std::vector<Mat>& mats) {
        std::vector<Tensor> tensors(mats.size());
        std::ranges::transform(mats, tensors.begin(), viewOf);
        return tensors;
    };
    return isClose(tensorsOf(actual), tensorsOf(expected), tolerance);
}

bool ranOnCuda(const dnn::Net& net) { return NetState::of(net).layerTicks(net).has_value(); }

dnn::Net openOn(Executor executor, const std::function<dnn::Net()>& open, dnn::Target target, CpuUse cpuUse) {
    const ScopedExecutor scope(executor, cpuUse);
    dnn::Net net = open();
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    net.setPreferableTarget(target);
    return net;
}

}  // namespace cv::dnn_cuda::test
