// Nets that OpenCV has quantised. Its CPU backend is the reference, to within a step or two of the output.
#include <set>

#include "layers/layer_table.hpp"
#include "net/net_fixture.hpp"
#include "opencv2/dnn_cuda.hpp"

#if CV_VERSION_MAJOR < 5

namespace cv::dnn_cuda::test {
namespace {

using M = TestModel;

struct FloatNet {
    std::string name;
    std::function<dnn::Net()> open;

    [[nodiscard]] dnn::Net quantized(const Mat& blob, int depth) const { return open().quantize(blob, CV_32F, depth); }
};

template <class Build>
FloatNet afterConvolution(std::string name, const Build& build) {
    M m(11);
    m.output(build(m, m.conv(m.input({1, 3, 12, 10}), {16, 3, 3, 3}, {{"pads", Ints(4, 1)}})));
    return {std::move(name), [bytes = m.bytes()] { return dnn::readNetFromONNX(bytes.data(), bytes.size()); }};
}

FloatNet singleLayer(const std::string& type, const std::vector<Mat>& blobs = {},
                     const char* interpolation = "nearest") {
    return {type, [=] {
                dnn::LayerParams parameters;
                parameters.blobs = blobs;
                parameters.set("zoom_factor", 2);
                parameters.set("interpolation", interpolation);
                dnn::Net net;
                net.addLayerToPrev("layer", type, parameters);
                return net;
            }};
}

/// Of the layers that OpenCV's later ONNX importers no longer write.
dnn::Net sumAndInnerProduct() {
    dnn::Net net = singleLayer("TanH").open();
    dnn::LayerParams parameters;
    net.connect(0, 0, net.addLayerToPrev("sum", "Eltwise", parameters), 1);
    parameters.set("num_output", 10);
    parameters.set("bias_term", false);
    parameters.blobs = {Mat(10, 360, CV_32F)};
    RNG(1).fill(parameters.blobs[0], RNG::UNIFORM, -1, 1);
    net.addLayerToPrev("product", "InnerProduct", parameters);
    return net;
}

Name normalized(M& m, const Name& x) {
    const Name variance = m.constant(floats({16}, std::vector<double>(16, 2)));
    return m.node("BatchNormalization",
                  {m.node("Relu", {x}), m.weights({16}, 1), m.weights({16}, 1), m.weights({16}, 1), variance});
}

Name classified(M& m, const Name& x) {
    const Name features = m.node("Flatten", {m.node("Transpose", {x}, {{"perm", Ints{0, 2, 3, 1}}})});
    const Name logits = m.node("Gemm", {features, m.weights({10, 1920}, 0.03), m.weights({10}, 1)}, {{"transB", 1}});
    return m.node("Softmax", {logits}, {{"axis", 1}});
}

std::vector<FloatNet> floatNets() {
    const Mat ofChannels(std::vector{0.5F, -1.0F, 2.0F}, true);
    std::vector nets{
        afterConvolution("normalized", normalized),
        afterConvolution("classified", classified),
        afterConvolution("gated",
                         [](M& m, const Name& x) { return m.node("Mul", {x, m.node("GlobalAveragePool", {x})}); }),
        afterConvolution(
            "depthwise",
            [](M& m, const Name& x) { return m.conv(x, {16, 1, 3, 3}, {{"group", 16}, {"pads", Ints(4, 1)}}); }),
        singleLayer("Scale", {ofChannels}),
        singleLayer("Shift", {ofChannels}),
        singleLayer("Resize"),
        singleLayer("Resize", {}, "bilinear")};
    nets.push_back({"sum and inner product", sumAndInnerProduct});
    for (const char* type : {"BNLL", "Mish", "ReLU6", "Softmax", "SoftMax", "Swish"}) nets.push_back(singleLayer(type));
    for (const char* activation : {"Relu", "LeakyRelu", "Sigmoid", "Tanh", "Elu", "Abs"}) {
        nets.push_back(afterConvolution(
            activation, [&](M& m, const Name& x) { return m.conv(m.node(activation, {x}), {8, 16, 3, 3}); }));
    }
    if (dnn::LayerFactory::isLayerRegistered("HardSwishInt8")) nets.push_back(singleLayer("HardSwish"));
    for (const char* pool : {"MaxPool", "AveragePool"}) {
        nets.push_back(afterConvolution(pool, [&](M& m, const Name& x) {
            return m.node(pool, {x}, {{"kernel_shape", Ints{3, 3}}, {"strides", Ints{2, 2}}, {"pads", Ints(4, 1)}});
        }));
    }
    for (const char* join : {"Add", "Mul", "Max", "Concat"}) {
        nets.push_back(afterConvolution(
            join, [&](M& m, const Name& x) { return m.node(join, {x, m.conv(x, {16, 16, 1, 1})}, {{"axis", 1}}); }));
    }
    return nets;
}

TEST(QuantizedForms, CoverEveryTypeThatTheQuantiserWrites) {
    std::set<String> tested{"Requantize"};  // which only the importers write; see below
    for (const FloatNet& net : floatNets()) {
        std::vector<String> types;
        net.quantized(randomBlob(), CV_32F).getLayerTypes(types);
        tested.insert(types.begin(), types.end());
    }
    for (const LayerType& type : quantizedLayers().types) {
        const String name(type.name);
        EXPECT_EQ(tested.contains(name), dnn::LayerFactory::isLayerRegistered(name)) << name;
    }
}

class QuantizedNets : public CudaNets {
protected:
    static void expectLikeTheCpu(const FloatNet& source, int depth) {
        SCOPED_TRACE(source.name);
        const Mat blob = randomBlob() * 2 - 0.5;
        dnn::Net onCpu = source.quantized(blob, depth);
        dnn::Net net = openForCuda([&] { return source.quantized(blob, depth); });
        std::vector<float> steps;
        std::vector<int> zeroPoints;
        onCpu.getOutputDetails(steps, zeroPoints);
        const double step = depth == CV_8S ? 1 : steps.at(0);

        const Mat expected = forward(onCpu, blob);
        const Mat actual = forward(net, blob);
        ASSERT_EQ(actual.type(), depth);
        EXPECT_LE(norm(actual, expected, NORM_INF), 2.01 * step);
        EXPECT_LE(norm(actual, expected, NORM_L1), 0.05 * step * static_cast<double>(actual.total()) + step);
        EXPECT_TRUE(report(net).cpuNodes.empty());
    }
};

TEST_P(QuantizedNets, AgreeWithTheCpu) {
    for (const FloatNet& net : floatNets()) expectLikeTheCpu(net, CV_32F);
}

TEST_P(QuantizedNets, GiveBytesWhereAskedTo) { expectLikeTheCpu(floatNets().front(), CV_8S); }

TEST_P(QuantizedNets, Requantise) {
    const auto open = [] {
        dnn::LayerParams parameters;
        parameters.set("scales", 1.0 / 64);
        parameters.set("zeropoints", -3);
        parameters.set("scale", 1.75);
        parameters.set("shift", 9.125);
        dnn::Net net;
        net.addLayerToPrev("bytes", "Quantize", CV_8S, parameters);
        net.addLayerToPrev("other bytes", "Requantize", CV_8S, parameters);
        return net;
    };
    dnn::Net onCpu = open();
    dnn::Net net = openForCuda(open);
    const Mat blob = randomBlob() * 4 - 2;
    EXPECT_EQ(norm(forward(net, blob), forward(onCpu, blob), NORM_INF), 0);
}

TEST(QuantizedForms, AreRefusedForAModelThatOpenCvRejects) {
    M m;
    m.output(m.node("IsNaN", {m.input({1, 3, 12, 10})}));
    dnn::Net net = read(m);
    EXPECT_THROW(net.quantize(randomBlob(), CV_32F, CV_32F), cv::Exception);
}

INSTANTIATE_ON_EACH_EXECUTOR(QuantizedNets);

}  // namespace
}  // namespace cv::dnn_cuda::test

#endif
