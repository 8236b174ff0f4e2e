// Nets that OpenCV has quantised. Its CPU backend is the reference, to within a step or two of the output.
#include "net/net_fixture.hpp"
#include "opencv2/dnn_cuda.hpp"

#if CV_VERSION_MAJOR < 5

namespace cv::dnn_cuda::test {
namespace {

using M = TestModel;

class QuantizedNets : public CudaNets {
protected:
    static void expectLikeTheCpu(const std::function<Name(M&, const Name&)>& build, int depth = CV_32F) {
        M m(11);
        m.output(build(m, m.conv(m.input({1, 3, 12, 10}), {16, 3, 3, 3}, {{"pads", Ints(4, 1)}})));
        const Mat blob = randomBlob() * 2 - 0.5;
        dnn::Net onCpu = read(m).quantize(blob, CV_32F, depth);
        dnn::Net net = openForCuda([&] { return read(m).quantize(blob, CV_32F, depth); });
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

TEST_P(QuantizedNets, ConvolveAndActivate) {
    for (const char* activation : {"Relu", "LeakyRelu", "Sigmoid", "Tanh", "Elu", "Abs"}) {
        SCOPED_TRACE(activation);
        expectLikeTheCpu([&](M& m, const Name& x) { return m.conv(m.node(activation, {x}), {8, 16, 3, 3}); });
    }
    expectLikeTheCpu(
        [](M& m, const Name& x) { return m.conv(x, {16, 1, 3, 3}, {{"group", 16}, {"pads", Ints(4, 1)}}); }, CV_8S);
}

TEST_P(QuantizedNets, Pool) {
    for (const char* pool : {"MaxPool", "AveragePool"}) {
        SCOPED_TRACE(pool);
        expectLikeTheCpu([&](M& m, const Name& x) {
            return m.node(pool, {x}, {{"kernel_shape", Ints{3, 3}}, {"strides", Ints{2, 2}}, {"pads", Ints(4, 1)}});
        });
    }
}

TEST_P(QuantizedNets, JoinBranches) {
    for (const char* join : {"Add", "Mul", "Max", "Concat"}) {
        SCOPED_TRACE(join);
        expectLikeTheCpu(
            [&](M& m, const Name& x) { return m.node(join, {x, m.conv(x, {16, 16, 1, 1})}, {{"axis", 1}}); });
    }
}

TEST_P(QuantizedNets, NormaliseAndResize) {
    expectLikeTheCpu([](M& m, const Name& x) {
        const Name variance = m.constant(floats({16}, std::vector<double>(16, 2)));
        return m.node("BatchNormalization",
                      {m.node("Relu", {x}), m.weights({16}, 1), m.weights({16}, 1), m.weights({16}, 1), variance});
    });
    expectLikeTheCpu([](M& m, const Name& x) { return m.node("Mul", {x, m.node("GlobalAveragePool", {x})}); });
    expectLikeTheCpu([](M& m, const Name& x) {
        return m.node("Resize",
                      {x, m.constant(floats({8}, {0, 0, 0, 0, 1, 1, 1, 1})), m.constant(floats({4}, {1, 1, 2, 2}))},
                      {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
    });
}

TEST_P(QuantizedNets, Classify) {
    expectLikeTheCpu([](M& m, const Name& x) {
        const Name features = m.node("Flatten", {m.node("Transpose", {x}, {{"perm", Ints{0, 2, 3, 1}}})});
        const Name logits =
            m.node("Gemm", {features, m.weights({10, 1920}, 0.03), m.weights({10}, 1)}, {{"transB", 1}});
        return m.node("Softmax", {logits}, {{"axis", 1}});
    });
}

INSTANTIATE_ON_EACH_EXECUTOR(QuantizedNets);

}  // namespace
}  // namespace cv::dnn_cuda::test

#endif
