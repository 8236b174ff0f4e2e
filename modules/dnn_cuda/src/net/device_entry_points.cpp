#include <algorithm>

#include <opencv2/core/cuda.hpp>

#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "net/stock.hpp"
#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"

// The functions that list and choose devices. cuda::getCudaEnabledDeviceCount stays OpenCV's: a program that saw a
// device there would go on to call cv::cuda algorithms that a stock build lacks.
using cv::dnn_cuda::callStock;
using cv::dnn_cuda::withOpenCvErrors;
namespace csl = cv::dnn_cuda::csl;

namespace cv::cuda {

void setDevice(int device) {
    withOpenCvErrors([&] { csl::check(cudaSetDevice(device)); });
}

int getDevice() { return withOpenCvErrors(csl::currentDevice); }

}  // namespace cv::cuda

namespace cv::dnn {
CV__DNN_INLINE_NS_BEGIN

std::vector<Target> getAvailableTargets(Backend be) {
    if (!dnn_cuda::isCudaBackend(be)) return callStock<&getAvailableTargets>(be);
    if (withOpenCvErrors([] { return csl::whyNoDevice(); })) return {};
    return {DNN_TARGET_CUDA, DNN_TARGET_CUDA_FP16};
}

std::vector<std::pair<Backend, Target>> getAvailableBackends() {
    auto pairs = callStock<&getAvailableBackends>();
    std::erase_if(pairs, [](const auto& pair) { return pair.first == DNN_BACKEND_CUDA; });
    for (const Target target : getAvailableTargets(DNN_BACKEND_CUDA)) pairs.emplace_back(DNN_BACKEND_CUDA, target);
    return pairs;
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
