#include <ranges>

#include <opencv2/dnn/all_layers.hpp>

#include "net/engines.hpp"
#include "net/mat_bridge.hpp"
#include "net/net_fixture.hpp"

// What a program may expect of cv::dnn::Net. OpenCV's CPU backend is the reference.
namespace cv::dnn_cuda::test {
namespace {

TEST_P(CudaNets, AgreeWithTheCpuOnBothTargets) {
    const SmallModel model;
    const Mat blob = randomBlob();
    dnn::Net net = readForCuda(model);
    EXPECT_TRUE(isClose(forward(net, blob), onCpu(model, blob)));
    net.enableFusion(false);
    EXPECT_TRUE(isClose(net.forward(), onCpu(model, blob)));
    net.setPreferableTarget(dnn::DNN_TARGET_CUDA_FP16);
    EXPECT_TRUE(isClose(net.forward(), onCpu(model, blob), kFp16));
    EXPECT_FALSE(isClose(net.forward(), onCpu(model, blob), kFp32));
}

TEST_P(CudaNets, HaveEveryForward) {
    const SmallModel model;
    const Mat blob = randomBlob();
    const Mat first = onCpu(model, blob, model.first);
    const Mat last = onCpu(model, blob, model.last);
    dnn::Net net = readForCuda(model);
    net.setInput(blob);

    std::vector<Mat> mats;
    net.forward(mats, std::vector<String>{model.last, model.first});
    EXPECT_TRUE(mats.size() == 2 && isClose(mats[0], last) && isClose(mats[1], first));
    net.forward(mats);
    EXPECT_TRUE(isClose(mats, usesNewEngine(net) ? std::vector{first, last} : std::vector{last}));
    std::vector<std::vector<Mat>> nested;
    net.forward(nested, std::vector{model.first});
    EXPECT_TRUE(isClose(nested.at(0).at(0), first));
    UMat device;
    net.forward(device, model.first);
    EXPECT_TRUE(isClose(device.getMat(ACCESS_READ), first));
    Mat later;
    net.forwardAsync().get(later);
    EXPECT_TRUE(isClose(later, usesNewEngine(net) ? first : last));

    std::vector<double> timings;
    EXPECT_GT(net.getPerfProfile(timings), 0);
    EXPECT_EQ(timings.size(), net.getLayerNames().size());
}

TEST_P(CudaNets, GiveInnerResultsByLayerAndByTensor) {
    const SmallModel model;
    const Mat blob = randomBlob();
    dnn::Net net = readForCuda(model);
    if (usesNewEngine(net)) {
        EXPECT_TRUE(isClose(forward(net, blob, model.inner), onCpu(model, blob, model.inner)));
    } else {
        const std::vector<String> layers = net.getLayerNames();
        for (const String& layer : layers)
            EXPECT_TRUE(isClose(forward(net, blob, layer), onCpu(model, blob, layer))) << layer;
        EXPECT_TRUE(isClose(net.forward(model.inner), onCpu(model, blob, layers[1])));
    }
    EXPECT_TRUE(failsWith([&] { net.forward("nothing"); }, {"'nothing'", model.last}));
}

TEST_P(CudaNets, TakeEveryKindOfBlob) {
    const SmallModel model;
    const Mat bytes = randomBlob({1, 3, 12, 10}, CV_8U);
    const Scalar mean(100, 110, 120);
    const Mat scaled(bytes.dims, bytes.size.p, CV_32F);
    for (int channel = 0; channel < 3; ++channel)
        bytes.reshape(1, 3).row(channel).convertTo(scaled.reshape(1, 3).row(channel), CV_32F, 0.01,
                                                   -0.01 * mean[channel]);
    dnn::Net net = readForCuda(model);
    net.setInput(bytes, "input0", 0.01, mean);
    EXPECT_TRUE(isClose(net.forward(), onCpu(model, scaled)));

    Mat blob;
    const Mat small = bytes / 100;
    small.convertTo(blob, CV_32F);
    const Mat expected = onCpu(model, blob);
    EXPECT_TRUE(isClose(forward(net, small), expected));
    Mat doubles;
    blob.convertTo(doubles, CV_64F);
    EXPECT_TRUE(isClose(forward(net, doubles), expected));
    net.setInput(blob.getUMat(ACCESS_READ));
    EXPECT_TRUE(isClose(net.forward(), expected));
    const Mat part = randomBlob({1, 3, 12, 20})({Range::all(), Range::all(), Range::all(), Range(5, 15)});
    EXPECT_TRUE(isClose(forward(net, part), onCpu(model, part.clone())));
}

TEST_P(CudaNets, AreDoneWithTheBlobAndNeverOverwriteAResult) {
    const SmallModel model;
    for (const int side : {12, 120}) {
        std::vector<Mat> results;
        std::vector<Mat> expected;
        dnn::Net net = readForCuda(model);
        Mat blob({1, 3, side, side}, CV_32F);
        for (int frame = 0; frame < 4; ++frame) {
            randu(blob, 0, 1);
            expected.push_back(onCpu(model, blob));
            net.setInput(blob);
            blob = 0;
            results.push_back(net.forward());
        }
        const float* dropped = net.forward().ptr<float>();
        EXPECT_EQ(*dropped, *results.back().ptr<float>());
        net = dnn::Net();
        for (std::size_t frame = 0; frame < results.size(); ++frame)
            EXPECT_TRUE(isClose(results[frame], expected[frame]));
    }
}

TEST_P(CudaNets, ShareTheirStateWithCopies) {
    const SmallModel model;
    const Mat blob = randomBlob();
    dnn::Net copy = readForCuda(model);
    {
        dnn::Net original = copy;
        original.setInput(blob);
    }
    EXPECT_TRUE(isClose(copy.forward(), onCpu(model, blob)));
}

TEST_P(CudaNets, RunTheFileAsItWasRead) {
    const TemporaryFolder folder;
    const SmallModel model;
    const std::string path = folder.write("modèle 1.ONNX", model.bytes());
    dnn::Net net = openForCuda([&] { return dnn::readNet(path); });
    std::ignore = folder.write("modèle 1.ONNX", "gone");
    const Mat blob = randomBlob();
    EXPECT_TRUE(isClose(forward(net, blob), onCpu(model, blob)));
}

TEST_P(CudaNets, RunWhatOpenCvRejectsAndGiveItsShapesAndTypes) {
    TestModel m;
    const Name x = m.input({5}, DataType::Int64);
    const Name sums =
        m.node("CumSum", {m.node("Mod", {x, m.scalar(3, DataType::Int64)}), m.scalar(0, DataType::Int64)});
    const Name total = m.node("ReduceMax", {sums}, {{"keepdims", 0}});
    dnn::Net net = readForCuda(m.output(sums, DataType::Int64).output(total, DataType::Int64));
    EXPECT_THROW(net.setParam(1000, 0, Mat()), Exception);  // and so is no edit
    EXPECT_EQ(net.getUnconnectedOutLayersNames(), (std::vector<String>{sums, total}));
    const bool asDeclared = CV_VERSION_MAJOR >= 5;
    const DataType type = asDeclared ? DataType::Int64 : DataType::Float;
    EXPECT_TRUE(isClose(viewOf(forward(net, Mat(std::vector{1, 2, 3, 4, 5}, true), sums)),
                        Tensor::of(type, asDeclared ? Shape{5} : Shape{5, 1}, Ints{1, 3, 3, 4, 6}), kExact));
    EXPECT_TRUE(
        isClose(viewOf(net.forward(total)), Tensor::of(type, asDeclared ? Shape{} : Shape{1, 1}, Ints{6}), kExact));
}

TEST_P(CudaNets, WorkAfterBadInput) {
    const SmallModel model;
    const Mat blob = randomBlob();
    dnn::Net net = readForCuda(model);
    EXPECT_THROW(net.forward(), Exception);
    EXPECT_TRUE(failsWith([&] { net.forward(); }, {"'input0' has not been set"}));
    EXPECT_TRUE(failsWith([&] { net.setInput(blob, "image"); }, {"no input 'image'", "'input0'"}));
    EXPECT_TRUE(failsWith([&] { net.setInput(Mat()); }, {"empty"}));
    EXPECT_TRUE(failsWith([&] { forward(net, randomBlob({1, 4, 12, 10})); }, {"Conv", "[1, 4, 12, 10]"}));
    EXPECT_TRUE(isClose(forward(net, blob), onCpu(model, blob)));
}

TEST_P(CudaNets, FollowAChangeOfWeights) {
    const SmallModel model;
    const Mat blob = randomBlob();
    const Mat filter = randomBlob({8, 16, 3, 3}) / 16;
    const auto edit = [&](dnn::Net net) {
        const std::vector<String> layers = net.getLayerNames();
        const auto hasWeights = [&](const String& name) { return !net.getLayer(name)->blobs.empty(); };
        net.setParam(usesNewEngine(net) ? model.last : *std::ranges::find_if(std::views::reverse(layers), hasWeights),
                     0, filter);
        return net;
    };
    dnn::Net cpu = edit(read(model));
    dnn::Net net = readForCuda(model);
    const Mat before = forward(net, blob, model.last);
    EXPECT_TRUE(isClose(edit(net).forward(model.last), forward(cpu, blob, model.last)));
    EXPECT_FALSE(isClose(net.forward(model.last), before));
}

TEST_P(CudaNets, FollowOtherEditsOfAClassicNet) {
    if (usesNewEngine(read(SmallModel()))) GTEST_SKIP() << "OpenCV's new engine has no such edits";
    const std::vector<std::function<void(dnn::Net&)>> edits{
        [](dnn::Net& net) { net.getLayer(1)->blobs[0].ptr<float>()[5] += 1; },
        [](dnn::Net& net) { net.getLayer(1).dynamicCast<dnn::ConvolutionLayer>()->dilations = {2, 2}; },
        [](dnn::Net& net) {
            dnn::LayerParams parameters;
            net.addLayerToPrev("more", "ReLU", parameters);
        },
    };
    const Mat blob = randomBlob();
    for (const auto& edit : edits) {
        dnn::Net cpu = read(SmallModel());
        dnn::Net net = readForCuda(SmallModel());
        edit(cpu);
        edit(net);
        EXPECT_TRUE(isClose(forward(net, blob), forward(cpu, blob)));
        EXPECT_FALSE(isClose(net.forward(), onCpu(SmallModel(), blob)));
    }
}

#if CV_VERSION_MAJOR >= 5
TEST_P(CudaNets, SumUpTheirProfile) {
    dnn::Net net = readForCuda(SmallModel());
    net.setProfilingMode(dnn::DNN_PROFILE_SUMMARY);
    forward(net, randomBlob());
    std::vector<std::string> types;
    std::vector<std::string> milliseconds;
    std::vector<std::string> counts;
    net.getPerfProfile(types, milliseconds, counts);
    ASSERT_FALSE(types.empty());
    EXPECT_TRUE(types[0].starts_with("Conv")) << types[0];
    EXPECT_GT(std::stod(milliseconds.at(0)), 0);
    EXPECT_EQ(counts.at(0), "2");
}
#endif

INSTANTIATE_ON_EACH_EXECUTOR(CudaNets);

TEST(ReadNet, NamesTheFileAndTheCause) {
    const TemporaryFolder folder;
    const std::string bytes = SmallModel().bytes();
    EXPECT_THROW(dnn::readNet(folder.path() / "none.onnx"), Exception);
    EXPECT_TRUE(failsWith([&] { dnn::readNet(folder.path() / "none.onnx"); }, {"none.onnx", "No such file"}));
    for (const std::string& content :
         {bytes.substr(0, bytes.size() / 2), std::string("<html>not found</html>"), std::string()}) {
        EXPECT_TRUE(
            failsWith([&] { dnn::readNet(folder.write("bad.onnx", content)); }, {"bad.onnx", "cut off", "not ONNX"}));
    }
}

TEST(ReadNet, ListsAllUnsupportedNodes) {
    TestModel m;
    m.output(m.node("Frobnicate", {m.node("Relu", {m.node("Twiddle", {m.input({1, 2})})})}));
    EXPECT_TRUE(failsWith([&] { read(m); }, {"Twiddle 'node1'", "Frobnicate 'node5'"}));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
