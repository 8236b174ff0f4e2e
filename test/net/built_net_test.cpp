// Nets that are built or changed by a program, with layers of its own too.
#include <numeric>

#include <opencv2/dnn/all_layers.hpp>

#include "net/layer_forms.hpp"
#include "net/net_fixture.hpp"
#include "opencv2/dnn_cuda.hpp"

namespace cv::dnn_cuda::test {
namespace {

using BuiltNets = CudaNets;

int append(dnn::Net& net, const String& name, const String& type, const Parameters& parameters = {},
           const std::vector<Mat>& blobs = {}) {
    dnn::LayerParams params = layerParams(parameters, blobs);
    return net.addLayerToPrev(name, type, params);
}

void appendConvolution(dnn::Net& net, const String& name, int inputs, int outputs) {
    Mat filter({outputs, inputs, 3, 3}, CV_32F);
    RNG(inputs + outputs).fill(filter, RNG::UNIFORM, -0.2, 0.2);
    append(net, name, "Convolution", {{"kernel_size", 3}, {"pad", 1}, {"num_output", outputs}},
           {filter, Mat(1, outputs, CV_32F, 0.1)});
}

dnn::Net twoConvolutionsAround(const String& type) {
    dnn::Net net;
    appendConvolution(net, "first", 3, 8);
    append(net, "middle", type);
    appendConvolution(net, "last", 8, 4);
    return net;
}

dnn::Net plainNet() { return twoConvolutionsAround("ReLU"); }

Mat resultOnCpu(dnn::Net net, const Mat& blob) { return forward(net, blob).clone(); }

/// Multiplies by a number that it works out when it is finalised.
class WidthLayer final : public dnn::Layer {
public:
    static Ptr<Layer> create(dnn::LayerParams& /*params*/) { return makePtr<WidthLayer>(); }

    void finalize(InputArrayOfArrays inputs, OutputArrayOfArrays /*outputs*/) override {
        factor_ = inputs.getMat(0).size[3] / 8.0;
    }

    void forward(InputArrayOfArrays inputs, OutputArrayOfArrays outputs, OutputArrayOfArrays /*internals*/) override {
        if (inputs.getMat(0).size[2] == 1) throw std::runtime_error("one row is too few");
        inputs.getMat(0).convertTo(outputs.getMatRef(0), CV_32F, factor_);
    }

private:
    double factor_ = 0;
};

class ScopedLayerType {
public:
    ScopedLayerType(String type, dnn::LayerFactory::Constructor constructor) : type_(std::move(type)) {
        dnn::LayerFactory::registerLayer(type_, constructor);
    }
    ScopedLayerType(const ScopedLayerType&) = delete;
    ScopedLayerType& operator=(const ScopedLayerType&) = delete;
    ~ScopedLayerType() { dnn::LayerFactory::unregisterLayer(type_); }

private:
    String type_;
};

/// What the Net has warned of.
std::string expectLikeTheCpu(Executor executor, const std::function<dnn::Net()>& open, const std::vector<Mat>& blobs) {
    dnn::Net net = openOn(executor, open, dnn::DNN_TARGET_CUDA, CpuUse::Allowed);
    testing::internal::CaptureStderr();
    for (const Mat& blob : blobs) EXPECT_TRUE(isClose(forward(net, blob), resultOnCpu(open(), blob)));
    EXPECT_TRUE(ranOnCuda(net));
    return testing::internal::GetCapturedStderr();
}

TEST_P(BuiltNets, TakeAnySizeAndGiveInnerResults) {
    dnn::Net net = openForCuda(plainNet);
    for (const Mat& blob : {randomBlob(), randomBlob({2, 3, 5, 17}), randomBlob()}) {
        for (const char* name : {"first", "middle", ""}) {
            dnn::Net cpu = plainNet();
            EXPECT_TRUE(isClose(forward(net, blob, name), forward(cpu, blob, name))) << name;
        }
    }
    const Mat bytes = randomBlob({1, 3, 12, 10}, CV_8U) / 100;
    Mat floats;
    bytes.convertTo(floats, CV_32F);
    dnn::Net fresh = openForCuda(plainNet);
    EXPECT_TRUE(isClose(forward(fresh, bytes), resultOnCpu(plainNet(), floats)));
}

TEST_P(BuiltNets, FollowEditsAfterAForward) {
    const Mat blob = randomBlob();
    dnn::Net net = openForCuda(plainNet);
    forward(net, blob);
    const auto edit = [](dnn::Net& edited) {
        edited.setParam("last", 0, edited.getParam("last", 0) * 2);
        append(edited, "more", "Sigmoid");
        return edited;
    };
    dnn::Net cpu = plainNet();
    EXPECT_TRUE(isClose(edit(net).forward(), resultOnCpu(edit(cpu), blob)));
    const Mat before = net.forward();
    net.getParam("last", 0) = 0;
    forward(net, randomBlob({1, 3, 4, 4}));
    EXPECT_TRUE(isClose(forward(net, blob), before, kExact));
}

// OpenCV gives these an output for each input.
TEST_P(BuiltNets, TakeASettingAsASecondInput) {
    const Mat x(std::vector{1, 1, 3}, CV_32F, 2);
    for (const auto& [type, last] : {std::pair("CumSum", 6), std::pair("Dropout", 2)}) {
        const LayerForm form{type, {}, {x, Mat(1, 1, CV_32F, 2)}};
        EXPECT_EQ(openForCuda([&] { return netOf(form); }).forward().ptr<float>()[2], last) << type;
    }
}

TEST_P(BuiltNets, WorkAfterBadInput) {
    dnn::Net net = openForCuda(plainNet);
    EXPECT_TRUE(failsWith([&] { net.forward(); }, {"'first'", "input 0 has not been set"}));
    EXPECT_TRUE(failsWith([&] { net.setInput(randomBlob(), "image"); }, {"no input 'image'"}));
    for (int time = 0; time < 2; ++time) {
        EXPECT_TRUE(
            failsWith([&] { forward(net, randomBlob({1, 4, 12, 10})); }, {"Convolution 'first'", "[1, 4, 12, 10]"}));
        EXPECT_TRUE(failsWith([&] { forward(net, randomBlob(), "nothing"); }, {"'nothing'", "'last'"}));
        const Mat blob = randomBlob();
        EXPECT_TRUE(isClose(forward(net, blob), resultOnCpu(plainNet(), blob)));
    }
    EXPECT_TRUE(
        failsWith([&] { forward(*std::make_unique<dnn::Net>(openForCuda([] { return dnn::Net(); })), randomBlob()); },
                  {"no layers"}));
}

TEST_P(BuiltNets, TimeEachLayerThatIsNotFused) {
    dnn::Net net = openForCuda(plainNet);
    for (const bool fuses : {true, false, true}) {
        net.enableFusion(fuses);
        forward(net, randomBlob());
        std::vector<double> ticks;
        const auto total = static_cast<double>(net.getPerfProfile(ticks));
        ASSERT_EQ(ticks.size(), 3);
        EXPECT_TRUE(ticks[0] > 0 && ticks[2] > 0);
        EXPECT_EQ(ticks[1] == 0, fuses);
        EXPECT_NEAR(total, std::reduce(ticks.begin(), ticks.end()), 1);
    }
}

// The planes have more pixels than FP16 can count.
TEST_P(BuiltNets, UnpoolWhatTheyPooled) {
    for (const auto& [side, stride, pad] : {std::tuple(2, 2, 0), std::tuple(3, 2, 1), std::tuple(5, 1, 0)}) {
        const auto build = [&] {
            dnn::Net net;
            const int pool = append(net, "pool", "Pooling", {{"kernel_size", side}, {"stride", stride}, {"pad", pad}});
            appendConvolution(net, "inner", 3, 3);
            const Parameters window{{"pool_k_w", side},  {"pool_k_h", side},        {"pool_pad_w", pad},
                                    {"pool_pad_h", pad}, {"pool_stride_w", stride}, {"pool_stride_h", stride}};
            net.connect(pool, 1, append(net, "unpool", "MaxUnpool", window), 1);
            appendConvolution(net, "last", 3, 3);
            return net;
        };
        const Mat blob = randomBlob({1, 3, 70, 61});
        dnn::Net net = openForCuda(build, dnn::DNN_TARGET_CUDA_FP16);
        EXPECT_TRUE(isClose(forward(net, blob), resultOnCpu(build(), blob), kFp16)) << side;
    }
}

TEST_P(BuiltNets, RunAUsersLayerOnTheCpuAndSaySoOnce) {
    for (const char* type : {"Width", "ReLU"}) {
        const ScopedLayerType registered(type, WidthLayer::create);
        const auto build = [&] { return twoConvolutionsAround(type); };
        const std::string warnings =
            expectLikeTheCpu(GetParam(), build, {randomBlob(), randomBlob({2, 3, 5, 17}), randomBlob()});
        EXPECT_TRUE(warnings.contains(String(type) + " 'middle'")) << warnings;
        EXPECT_EQ(warnings.find('\n'), warnings.size() - 1);
        dnn::Net strict = openForCuda(build);
        EXPECT_TRUE(failsWith([&] { forward(strict, randomBlob()); }, {"'middle'", "DNN_CUDA_STRICT"}));
    }
    EXPECT_EQ(expectLikeTheCpu(GetParam(), plainNet, {randomBlob()}), "");
}

TEST_P(BuiltNets, NoticeATypeThatIsReplacedByOneOfOpenCvsClasses) {
    const ScopedLayerType registered(
        "ReLU", [](dnn::LayerParams& params) -> Ptr<dnn::Layer> { return dnn::TanHLayer::create(params); });
    EXPECT_NE(expectLikeTheCpu(GetParam(), plainNet, {randomBlob()}), "");
}

TEST_P(BuiltNets, RunAUsersLayerInAnOnnxModel) {
    for (const char* type : {"Width", "Softsign"}) {
        const ScopedLayerType registered(type, WidthLayer::create);
        TestModel m(11);
        const Name inner = m.node("Concat", {m.conv(m.input({1, 3, 12, 10}), {4, 3, 3, 3})}, {{"axis", 1}});
        const Name flat = m.node("Transpose", {inner}, {{"perm", Ints{0, 1, 3, 2}}});
        m.output(
            m.conv(m.node("Concat", {m.node(type, {flat}), m.node("Sigmoid", {flat})}, {{"axis", 1}}), {4, 8, 3, 3}));
        EXPECT_TRUE(expectLikeTheCpu(GetParam(), [&] { return read(m); }, {randomBlob()}).contains(type));
    }
}

TEST_P(BuiltNets, NameTheUsersLayerThatThrows) {
    const ScopedLayerType registered("Width", WidthLayer::create);
    const auto build = [] { return twoConvolutionsAround("Width"); };
    dnn::Net net = openOn(GetParam(), build, dnn::DNN_TARGET_CUDA, CpuUse::Allowed);
    EXPECT_TRUE(failsWith([&] { forward(net, randomBlob({1, 3, 1, 9})); }, {"Width 'middle'", "one row is too few"}));
    const Mat blob = randomBlob();
    EXPECT_TRUE(isClose(forward(net, blob), resultOnCpu(build(), blob)));
    std::vector<double> ticks;
    net.getPerfProfile(ticks);
    EXPECT_GT(ticks.at(1), 0);
}

TEST_P(BuiltNets, KeepAUsersLayerInAnEngineButNotInItsFile) {
    const ScopedLayerType registered("Width", WidthLayer::create);
    const ScopedExecutor scope(GetParam(), CpuUse::Allowed);
    dnn::Net net = twoConvolutionsAround("Width");
    const Mat blob = randomBlob();
    const Mat expected = resultOnCpu(twoConvolutionsAround("Width"), blob);
    net.setInput(blob);
    EXPECT_TRUE(failsWith([&] { std::ignore = makeEngine(net, {.strict = true}); }, {"Width 'middle'", "strict"}));

    const Engine engine = makeEngine(net);
    EXPECT_EQ(engine.report().cpuNodes, Names{"Width 'middle'"});
    const Mat result(expected.dims, expected.size.p, CV_32F);
    Context(engine).run({bindingOf("", blob), bindingOf(engine.bindings().back().name, result)});
    EXPECT_TRUE(isClose(result, expected));
    const TemporaryFolder folder;
    EXPECT_TRUE(failsWith([&] { engine.save(folder.path() / "engine"); }, {"can't save", "Width 'middle'"}));
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

INSTANTIATE_ON_EACH_EXECUTOR(BuiltNets);

using BuiltNetsOnAGpu = GpuTest;

TEST_F(BuiltNetsOnAGpu, ChangeBackendsWithAUsersLayer) {
    const ScopedLayerType registered("Width", WidthLayer::create);
    dnn::Net net = twoConvolutionsAround("Width");
    const Mat narrow = randomBlob();
    const Mat wide = randomBlob({1, 3, 5, 17});
    for (int round = 0; round < 2; ++round) {
        for (const auto& [backend, blob] :
             {std::pair(dnn::DNN_BACKEND_CUDA, narrow), std::pair(dnn::DNN_BACKEND_OPENCV, wide)}) {
            net.setInput(blob);
            net.setPreferableBackend(backend);
            EXPECT_TRUE(isClose(net.forward(), resultOnCpu(twoConvolutionsAround("Width"), blob)));
            EXPECT_EQ(ranOnCuda(net), backend == dnn::DNN_BACKEND_CUDA);
        }
    }
}

}  // namespace
}  // namespace cv::dnn_cuda::test
