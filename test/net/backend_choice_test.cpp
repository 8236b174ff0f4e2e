#include <thread>

#include <opencv2/core/cuda.hpp>
#include <unistd.h>

#include "net/net_fixture.hpp"
#include "support/child_process.hpp"

namespace cv::dnn_cuda::test {
namespace {

TEST(WithoutAGpu, ANetWarnsOnceAndRunsOnTheCpu) {
    if (!csl::whyNoDevice()) GTEST_SKIP() << "there is a GPU";
    const SmallModel model;
    const Mat blob = randomBlob();
    dnn::Net net = read(model);
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    net.setPreferableTarget(dnn::DNN_TARGET_CUDA_FP16);
    testing::internal::CaptureStderr();
    for (int frame = 0; frame < 2; ++frame) EXPECT_TRUE(isClose(forward(net, blob), onCpu(model, blob), kExact));
    const std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(warnings.contains("no usable GPU"));
    EXPECT_EQ(warnings.find('\n'), warnings.size() - 1);
    EXPECT_TRUE(dnn::getAvailableTargets(dnn::DNN_BACKEND_CUDA).empty());
}

TEST(WithoutAGpu, StrictModeRefuses) {
    if (!csl::whyNoDevice()) GTEST_SKIP() << "there is a GPU";
    const ScopedVariable strict("DNN_CUDA_STRICT", "1");
    dnn::Net net = read(SmallModel());
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    EXPECT_TRUE(failsWith([&] { forward(net, randomBlob()); }, {"no usable GPU", "DNN_CUDA_STRICT"}));
    net.setPreferableBackend(dnn::DNN_BACKEND_OPENCV);
    EXPECT_FALSE(net.forward().empty());
}

TEST(TheDefaultBackend, MayBeCuda) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, since the variable is read once
    const ScopedVariable chosen("OPENCV_DNN_BACKEND_DEFAULT", "5");
    const auto program = [] {
        dnn::Net net = read(SmallModel());
        forward(net, randomBlob());
        const bool hasGpu = !csl::whyNoDevice();
        const bool asDefault =
            ranOnCuda(net) == hasGpu && dnn::getAvailableTargets(dnn::DNN_BACKEND_DEFAULT).size() == (hasGpu ? 2 : 0);
        net.setPreferableBackend(dnn::DNN_BACKEND_OPENCV);
        net.forward();
        std::exit(asDefault && !ranOnCuda(net) ? 0 : 1);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), csl::whyNoDevice() ? "no usable GPU" : "^$");
}

using WithAGpu = GpuTest;

TEST_F(WithAGpu, TheDeviceCanBeChosen) {
    cuda::setDevice(0);
    EXPECT_EQ(cuda::getDevice(), 0);
    EXPECT_THROW(cuda::setDevice(1000), Exception);
    dnn::Net net = read(SmallModel());
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    forward(net, randomBlob());
    EXPECT_TRUE(ranOnCuda(net));
}

dnn::Net halfNet(const TestModel& model) {
    dnn::Net net = read(model);
    net.setPreferableTarget(dnn::DNN_TARGET_CUDA_FP16);
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    return net;
}

TEST_F(WithAGpu, InputsFollowANetFromBackendToBackend) {
    const SmallModel model;
    const Mat first = randomBlob();
    const Mat second = randomBlob();
    dnn::Net net = read(model);
    net.setInput(first);
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    EXPECT_TRUE(isClose(net.forward(), onCpu(model, first)));
    EXPECT_FALSE(isClose(net.forward(), onCpu(model, first), kExact));
    net.setInput(second);
    net.setPreferableBackend(dnn::DNN_BACKEND_OPENCV);
    EXPECT_TRUE(isClose(net.forward(), onCpu(model, second), kExact));
    EXPECT_EQ(dnn::getAvailableTargets(dnn::DNN_BACKEND_CUDA).size(), 2);
}

TEST_F(WithAGpu, ThreadsRunTheirOwnNets) {
    const SmallModel model;
    const Mat blob = randomBlob({1, 3, 150, 150});
    dnn::Net serial = halfNet(model);
    const Mat expected = forward(serial, blob);
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            for (int made = 0; made < 3; ++made) {
                dnn::Net net = halfNet(model);
                for (int frame = 0; frame < 10; ++frame) EXPECT_TRUE(isClose(forward(net, blob), expected, kFp16));
            }
        });
    }
}

TEST_F(WithAGpu, AForkedChildReadsResultsAndGetsAClearError) {
    dnn::Net net = halfNet(SmallModel());
    const Mat blob = randomBlob({1, 3, 150, 150});
    const Mat result = forward(net, blob);
    const Mat expected = result.clone();
    const auto keepsOutputsAndRefuses = [&] {
        return isClose(result, expected, kExact) && failsWith([&] { net.forward(); }, {"fork"});
    };
    EXPECT_EQ(statusOf(inChild(keepsOutputsAndRefuses)), 0);
    for (int frame = 0; frame < 3; ++frame) {
        const Mat next = randomBlob({1, 3, 150, 150});
        EXPECT_TRUE(isClose(forward(net, next), onCpu(SmallModel(), next), kFp16));
    }
}

TEST_F(WithAGpu, AStaticNetLetsTheProgramExitQuietly) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto program = [] {
        static dnn::Net net;
        net = halfNet(SmallModel());
        forward(net, randomBlob());
        std::exit(0);
    };
    EXPECT_EXIT(program(), testing::ExitedWithCode(0), "^$");
}

}  // namespace
}  // namespace cv::dnn_cuda::test
