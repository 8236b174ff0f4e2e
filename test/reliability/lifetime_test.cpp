#include <thread>

#include "opencv2/dnn_cuda/csl/stream.hpp"
#include "reliability/allocations.hpp"
#include "reliability/models.hpp"
#include "support/child_process.hpp"

namespace cv::dnn_cuda::test {
namespace {

using Lifetimes = GpuTest;

TEST_F(Lifetimes, ResultsOutliveTheirNetAndThenLeaveNothing) {
    const allocations::Usage before = allocations::live();
    {
        Mat result;
        Mat copy;
        AsyncArray later;
        {
            dnn::Net net = onCuda(SmallModel());
            result = forward(net, randomBlob({1, 3, 200, 200}));
            copy = result.clone();
            later = net.forwardAsync();
        }
        EXPECT_EQ(allocations::live().deviceBytes, before.deviceBytes);
        EXPECT_TRUE(isClose(result, copy, kExact));
        later.get(result);
        EXPECT_TRUE(isClose(result, copy, kExact));
    }
    EXPECT_EQ(allocations::live(), before);
}

TEST_F(Lifetimes, NetsThatAreMadeAndDroppedLeaveNothing) {
    const auto useOne = [] {
        dnn::Net net = onCuda(Eventful());
        forward(net, randomBlob());
    };
    useOne();
    const allocations::Usage before = allocations::live();
    const std::size_t heap = allocations::heapBytes();
    for (int net = 0; net < 100; ++net) useOne();
    EXPECT_EQ(allocations::live(), before);
    EXPECT_LE(allocations::heapBytes(), heap + (1 << 20));
}

TEST_F(Lifetimes, ForwardsInFlightTakeAFewQueuesHoweverManyTheyAre) {
    dnn::Net net = onCuda(SmallModel());
    const Mat blob = randomBlob({1, 3, 300, 300});
    const Mat expected = forward(net, blob).clone();
    const std::size_t ofOne = report(net).activationBytes;
    std::vector<AsyncArray> results(40);
    for (AsyncArray& result : results) {
        net.setInput(blob);
        result = net.forwardAsync();
    }
    EXPECT_LE(report(net).activationBytes, 4 * ofOne);
    for (const AsyncArray& later : results) {
        Mat result;
        later.get(result);
        EXPECT_EQ(norm(result, expected, NORM_INF), 0);
    }
}

TEST_F(Lifetimes, ANetStaysOnItsDeviceAndLeavesTheThreadsAlone) {
    if (csl::whyNoDevice(1)) GTEST_SKIP() << "needs two GPUs";
    dnn::Net net = onCuda(Eventful());
    const Mat blob = randomBlob();
    Mat expected;
    {
        const csl::DeviceScope second(1);
        expected = forward(net, blob).clone();
    }
    std::jthread([&] {
        forward(net, randomBlob({1, 3, 300, 300}));
        EXPECT_TRUE(isClose(forward(net, blob), expected, kExact));
        Mat result;
        net.forwardAsync().get(result);
        EXPECT_TRUE(isClose(result, expected, kExact));
        EXPECT_EQ(report(net).device, 1);
        net = {};
        EXPECT_EQ(csl::currentDevice(), 0);
    }).join();
}

TEST_F(Lifetimes, AnEngineStaysOnItsDeviceAndRefusesTheMemoryOfAnother) {
    if (csl::whyNoDevice(1)) GTEST_SKIP() << "needs two GPUs";
    const TwoHeads model;
    const Engine engine = engineOf(model, {.device = 1});
    EXPECT_EQ(runOn(engine, model.inputs()[0]).size(), 2);
    EXPECT_EQ(csl::currentDevice(), 0);
    const csl::ManagedPtr<float> elsewhere(model.inputs()[0].count());
    EXPECT_TRUE(failsWith(
        [&] { Context(engine).run({{"", elsewhere.get().get(), DataType::Float, model.inputs()[0].shape()}}); },
        {"GPU 0", "GPU 1"}));
}

TEST_F(Lifetimes, PlanningGoesOnWhileAnotherThreadWaitsForTheDevice) {
    const TemporaryFolder cache;
    const ScopedVariable cold("DNN_CUDA_CACHE", cache.path().c_str());
    const Mat blob = randomBlob({8, 3, 300, 300});
    std::jthread other([](const std::stop_token& stop) {
        while (!stop.stop_requested()) ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    });
    dnn::Net net = onCuda(SmallModel());
    const Mat disturbed = forward(net, blob);
    other = {};
    net = onCuda(SmallModel());
    EXPECT_TRUE(isClose(forward(net, blob), disturbed, kExact));
}

// In CUDA's strictest mode, which is PyTorch's default.
TEST_F(Lifetimes, ANetComesAndGoesDuringAnotherThreadsCapture) {
    const TemporaryFolder cache;
    const ScopedVariable cold("DNN_CUDA_CACHE", cache.path().c_str());
    const Mat blob = randomBlob({8, 3, 300, 300});
    const csl::Stream stream;
    ASSERT_EQ(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), cudaSuccess);
    Mat disturbed;
    std::jthread([&] {
        dnn::Net net = onCuda(SmallModel());
        EXPECT_NO_THROW(disturbed = forward(net, blob).clone());
    }).join();
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream.get(), &graph), cudaSuccess);
    cudaGraphDestroy(graph);
    dnn::Net net = onCuda(SmallModel());
    EXPECT_TRUE(isClose(forward(net, blob), disturbed, kExact));
}

TEST_F(Lifetimes, CudaIsLeftAloneUntilAForwardAsksForIt) {
    const std::size_t before = allocations::approaches();
    dnn::Net net = read(SmallModel());
    forward(net, randomBlob());
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    net.setInput(randomBlob());
    EXPECT_EQ(allocations::approaches(), before);
    net.forward();
    EXPECT_GT(allocations::approaches(), before);
}

TEST_F(Lifetimes, AForkedChildCanDropItsNet) {
    dnn::Net net = onCuda(SmallModel());
    const Mat blob = randomBlob({1, 3, 400, 400});
    Mat expected;
    net.setInput(blob);
    net.forwardAsync().get(expected);
    const pid_t child = inChild([&] {
        const bool isRefused = failsWith([&] { forward(net, blob); }, {"fork"});
        net = {};
        return isRefused;
    });
    EXPECT_EQ(statusOf(child), 0);
    EXPECT_TRUE(isClose(forward(net, blob), expected, kExact));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
