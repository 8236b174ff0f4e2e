// What this library adds to a Net: forwards in flight, GpuMats, options, reports and engines.
#include <opencv2/imgproc.hpp>

#include "net/net_fixture.hpp"
#include "opencv2/dnn_cuda.hpp"

namespace cv::dnn_cuda::test {
namespace {

/// The memory of a GpuMat, with gaps between its rows. For the host evaluator it lies on the host.
class Pitched {
public:
    Pitched(const Mat& value, Executor executor)
        : buffer_({"",
                   DataType::UInt8,
                   {value.rows, static_cast<std::int64_t>(stepOf(value))},
                   1,
                   executor == Executor::Gpu ? csl::Memory::Device : csl::Memory::Pageable}),
          mat(value.size(), value.type(), buffer_.data(), stepOf(value)) {
        copy(Mat(mat.size(), mat.type(), mat.data, mat.step), value);
    }

    [[nodiscard]] Mat read() const {
        Mat value(mat.size(), mat.type());
        copy(value, Mat(mat.size(), mat.type(), mat.data, mat.step));
        return value;
    }

private:
    static std::size_t stepOf(const Mat& value) { return (value.cols + 3) * value.elemSize(); }

    void copy(const Mat& to, const Mat& from) const {
        if (buffer_.format().memory == csl::Memory::Pageable) return from.copyTo(to);
        csl::check(
            cudaMemcpy2D(to.data, to.step, from.data, from.step, to.cols * to.elemSize(), to.rows, cudaMemcpyDefault));
    }

    csl::BatchBuffer buffer_;

public:
    cuda::GpuMat mat;
};

Mat flat(const Mat& blob, int rows) { return blob.reshape(1, {rows, static_cast<int>(blob.total()) / rows}); }

dnn::Net twoLayers() {
    dnn::LayerParams convolution;
    convolution.set("kernel_size", 3);
    convolution.set("num_output", 4);
    convolution.set("bias_term", false);
    convolution.blobs = {randomBlob({4, 3, 3, 3})};
    dnn::LayerParams pooling;
    pooling.set("pool", "max");
    pooling.set("kernel_size", 2);
    pooling.set("stride", 2);
    dnn::Net net;
    net.addLayerToPrev("conv", "Convolution", convolution);
    net.addLayerToPrev("pool", "Pooling", pooling);
    return net;
}

using NetApi = CudaNets;

TEST_P(NetApi, HasSeveralForwardsInFlight) {
    TestModel m(11);
    const Name x = m.conv(m.input({1, 3, 12, 10}), {8, 3, 3, 3});
    const Name offset = m.input({1, 8, 1, 1});
    m.output(m.node("Add", {x, offset}));
    dnn::Net cpu = read(m);
    std::vector<std::pair<AsyncArray, Mat>> requests;
    {
        dnn::Net net = readForCuda(m);
        for (int frame = 0; frame < 24; ++frame) {
            const Mat blob = randomBlob({1, 3, 12 + frame % 3, 10});
            const Mat offsets = randomBlob({1, 8, 1, 1});
            for (dnn::Net* one : {&net, &cpu}) {
                if (frame % 4 != 3) one->setInput(blob, "input0");
                if (frame % 7 == 0) one->setInput(offsets, offset);
            }
            requests.emplace_back(net.forwardAsync(), cpu.forward().clone());
            if (frame == 9) {
                EXPECT_TRUE(isClose(net.forward(), requests.back().second));
            }
        }
        net.forwardAsync();  // nobody waits for this one
    }
    for (const auto& [request, expected] : requests) {
        Mat result;
        request.get(result);
        EXPECT_TRUE(isClose(result, expected));
    }
}

TEST_P(NetApi, ReturnsFromForwardAsyncBeforeTheResult) {
    TestModel m(11);
    Name x = m.input({1, 16, 48, 48});
    for (int layer = 0; layer < 6; ++layer) x = m.node("Tanh", {m.conv(x, {16, 16, 3, 3})});
    dnn::Net net = readForCuda(m.output(x));
    net.setInput(randomBlob({1, 16, 48, 48}));
    const AsyncArray request = net.forwardAsync();  // it has yet to be planned, too
    EXPECT_FALSE(request.wait_for(std::int64_t{0}));
    Mat result;
    request.get(result);
    EXPECT_TRUE(isClose(result, net.forward(), kExact));
}

TEST_P(NetApi, GivesAnErrorOrOverflowToItsOwnRequest) {
    TestModel m(11);
    const Name weights = m.constant(floats({1, 1}, {1000}));
    m.output(m.node("MatMul", {m.node("MatMul", {m.input({1, 1}), weights}), weights}));
    dnn::Net net = readForCuda(m, dnn::DNN_TARGET_CUDA_FP16);
    std::vector<AsyncArray> requests;
    testing::internal::CaptureStderr();
    for (const Mat& blob :
         {Mat(1, 1, CV_32F, Scalar(100)), Mat(2, 3, CV_32F, Scalar(1)), Mat(1, 1, CV_32F, Scalar(1))}) {
        net.setInput(blob);
        requests.push_back(net.forwardAsync());
    }
    Mat result;
    requests[0].get(result);
    EXPECT_EQ(result.at<float>(0), 1e8F);
    EXPECT_TRUE(failsWith([&] { requests[1].get(result); }, {"MatMul"}));
    requests[2].get(result);
    EXPECT_EQ(result.at<float>(0), 1e6F);
    EXPECT_TRUE(testing::internal::GetCapturedStderr().contains("FP16"));
}

TEST_P(NetApi, TakesAPictureOrABlobInAGpuMat) {
    const SmallModel model;
    dnn::Net net = readForCuda(model);
    for (int frame = 0; frame < 3; ++frame) {
        const Mat image = astronaut()(Rect(40 * frame, 100, 10, 12 + frame));
        const Scalar mean(100, 110, 120);
        net.setInput(Pitched(image, GetParam()).mat, "", 0.01, mean);
        EXPECT_TRUE(
            isClose(net.forward(model.last), onCpu(model, dnn::blobFromImage(image, 0.01, {}, mean), model.last)));

        const Mat blob = randomBlob({1 + frame, 3, 12, 10});
        net.setInput(Pitched(flat(blob, blob.size[0] * 36), GetParam()).mat);
        EXPECT_TRUE(isClose(net.forward(model.last), onCpu(model, blob, model.last)));
    }
    EXPECT_TRUE(
        failsWith([&] { net.setInput(Pitched(Mat::zeros(5, 7, CV_32F), GetParam()).mat); }, {"5 rows", "'input0'"}));
    EXPECT_TRUE(failsWith([&] { net.setInput(cuda::GpuMat()); }, {"empty"}));
}

TEST_P(NetApi, WritesToGpuMats) {
    const SmallModel model;
    dnn::Net net = readForCuda(model);
    const Mat blob = randomBlob();
    net.setInput(blob);
    const Mat first = onCpu(model, blob, model.first);
    const Pitched rows(Mat::zeros(8, 48, CV_32F), GetParam());
    const Pitched picture(Mat::zeros(10, 8, CV_32FC4), GetParam());
    std::vector mats{picture.mat, rows.mat};
    net.forward(mats, std::vector<String>{model.first, model.last});
    EXPECT_TRUE(isClose(rows.read(), flat(onCpu(model, blob, model.last), 8)));
    EXPECT_TRUE(isClose(dnn::blobFromImage(picture.read()), first));

    cuda::GpuMat wrong = rows.mat;
    EXPECT_TRUE(failsWith([&] { net.forward(wrong, model.first); }, {"8 rows", "[1, 4, 10, 8]"}));
    wrong = cuda::GpuMat();
    EXPECT_TRUE(failsWith([&] { net.forward(wrong, model.first); }, {"allocated"}));
    EXPECT_TRUE(isClose(net.forward(model.first), first));
}

TEST_P(NetApi, TakesOptionsAndReports) {
    const SmallModel model;
    dnn::Net net = readForCuda(model);
    EXPECT_TRUE(failsWith([&] { std::ignore = report(net); }, {"not run"}));
    const Mat blob = randomBlob({2, 3, 12, 10});
    forward(net, blob, model.last);
    EXPECT_EQ(report(net).precision, Precision::Fp32);

    setOptions(net, {.precision = Precision::Fp16,
                     .strict = true,
                     .shapes = {{"", {{1, 3, 12, 10}, {1, 3, 12, 10}, {2, 3, 12, 10}}}}});
    EXPECT_TRUE(isClose(net.forward(model.last), onCpu(model, blob, model.last), kFp16));
    const Report described = report(net);
    EXPECT_EQ(described.precision, Precision::Fp16);
    EXPECT_EQ(described.kernels.size(), 2);
    EXPECT_TRUE(described.cpuNodes.empty());
    EXPECT_EQ(described.device, GetParam() == Executor::Gpu ? 0 : -1);
    EXPECT_EQ(described.weightBytes > 0 && described.activationBytes > 0, GetParam() == Executor::Gpu);
    EXPECT_TRUE(failsWith([&] { forward(net, randomBlob({3, 3, 12, 10})); }, {"'input0'", "profile"}));
    EXPECT_TRUE(isClose(forward(net, blob, model.last), onCpu(model, blob, model.last), kFp16));
}

TEST_P(NetApi, ProfilesTheLastForwardAfterItsInputIsGone) {
    dnn::Net net = readForCuda(SmallModel());
    forward(net, randomBlob({1, 3, 90, 90}));
    net.setInput(randomBlob({1, 3, 5, 5}));
    std::vector<double> timings;
    EXPECT_GT(net.getPerfProfile(timings), 0);
}

TEST_P(NetApi, MakesAnEngineOfLayersThatOutlivesTheNetAndIsSaved) {
    const ScopedExecutor scope(GetParam());
    const TemporaryFolder folder;
    const Mat blob = randomBlob({2, 3, 13, 10});
    Mat expected;
    {
        dnn::Net net = twoLayers();
        const ShapeRange range{{1, 3, 10, 10}, {1, 3, 12, 10}, {2, 3, 14, 10}};
        const Engine engine = makeEngine(net, {.shapes = {{"", range}}});
        EXPECT_EQ(engine.binding("pool").shape, (Shape{kFreeExtent, 4, kFreeExtent, 4}));
        engine.save(folder.path() / "layers.engine");
        EXPECT_TRUE(failsWith(
            [&] { std::ignore = makeEngine(net, {.shapes = {{"", {range.min, range.opt, {9, 3, 99, 99}}}}}); },
            {"steps"}));
        expected = forward(net, blob).clone();
        EXPECT_EQ(makeEngine(net).binding("").shape, (Shape{2, 3, 13, 10}));
    }
    const Mat result(expected.dims, expected.size.p, CV_32F);
    Context(Engine::load(folder.path() / "layers.engine")).run({bindingOf("", blob), bindingOf("pool", result)});
    EXPECT_TRUE(isClose(result, expected));
}

TEST_P(NetApi, MakesAnEngineOfAnOnnxNet) {
    const ScopedExecutor scope(GetParam());
    const SmallModel model;
    dnn::Net net = read(model);
    const Mat blob = randomBlob();
    const Mat result = randomBlob({1, 16, 10, 8});
    Context(makeEngine(net, {}, {.outputs = {model.inner}})).run({bindingOf("", blob), bindingOf(model.inner, result)});
    net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
    EXPECT_TRUE(isClose(result, forward(net, blob, model.inner)));
}

INSTANTIATE_ON_EACH_EXECUTOR(NetApi);

}  // namespace
}  // namespace cv::dnn_cuda::test
