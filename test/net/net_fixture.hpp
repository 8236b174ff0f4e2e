#pragma once

#include <opencv2/dnn.hpp>

#include "support/checks.hpp"
#include "support/executors.hpp"

namespace cv::dnn_cuda::test {

/// Two outputs, and nothing that OpenCV's importer minds.
struct SmallModel : TestModel {
    SmallModel() : TestModel(11) {
        inner = node("Relu", {conv(input({1, 3, 12, 10}), {16, 3, 3, 3})});
        first = node("Sigmoid", {conv(inner, {4, 16, 1, 1})});
        last = conv(inner, {8, 16, 3, 3});
        output(first).output(last);
    }

    Name inner, first, last;
};

inline dnn::Net read(const TestModel& model) {
    const std::string bytes = model.bytes();
    return dnn::readNetFromONNX(bytes.data(), bytes.size());
}

inline Mat randomBlob(const std::vector<int>& shape = {1, 3, 12, 10}, int type = CV_32F) {
    Mat blob(shape, type);
    randu(blob, 0, type == CV_8U ? 256 : 1);
    return blob;
}

/// A photograph of a person, in BGR.
const Mat& astronaut();

testing::AssertionResult isClose(const Mat& actual, const Mat& expected, Tolerance tolerance = kFp32);
testing::AssertionResult isClose(const std::vector<Mat>& actual, const std::vector<Mat>& expected,
                                 Tolerance tolerance = kFp32);

/// Whether the last forward was ours.
bool ranOnCuda(const dnn::Net& net);

inline Mat forward(dnn::Net& net, const Mat& blob, const std::string& name = "") {
    net.setInput(blob);
    return net.forward(name);
}

inline Mat onCpu(const TestModel& model, const Mat& blob, const std::string& name = "") {
    dnn::Net net = read(model);
    return forward(net, blob, name).clone();
}

enum class CpuUse : std::uint8_t { Forbidden, Allowed };

/// The Nets that are made meanwhile run on this executor if they ask for CUDA.
class ScopedExecutor {
public:
    explicit ScopedExecutor(Executor executor, CpuUse cpuUse = CpuUse::Forbidden)
        : strict_("DNN_CUDA_STRICT", cpuUse == CpuUse::Forbidden ? "1" : "0"),
          force_("DNN_CUDA_FORCE", executor == Executor::Gpu ? "" : "reference") {}

private:
    ScopedVariable strict_, force_;
};

dnn::Net openOn(Executor executor, const std::function<dnn::Net()>& open, dnn::Target target = dnn::DNN_TARGET_CUDA,
                CpuUse cpuUse = CpuUse::Forbidden);

/// Runs its tests on the GPU, and on the host evaluator. Running on OpenCV's CPU backend instead is an error.
class CudaNets : public OnEachExecutor {
protected:
    static dnn::Net readForCuda(const TestModel& model, dnn::Target target = dnn::DNN_TARGET_CUDA) {
        return openForCuda([&] { return read(model); }, target);
    }

    static dnn::Net openForCuda(const std::function<dnn::Net()>& open, dnn::Target target = dnn::DNN_TARGET_CUDA) {
        return openOn(GetParam(), open, target);
    }
};

}  // namespace cv::dnn_cuda::test
