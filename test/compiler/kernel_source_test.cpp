#include "plan/families.hpp"
#include "support/checks.hpp"
#include "support/kernel_sources.hpp"
#include "support/layer_cases.hpp"

namespace cv::dnn_cuda::test {
namespace {

class Layers : public testing::TestWithParam<LayerCase> {};

TEST_P(Layers, CompileForOldAndNewGpus) {
    const TestModel model = GetParam().model();
    for (const auto& [architecture, target] : {std::pair{75, Target::Fp16}, {86, Target::Fp32}, {90, Target::Fp16}}) {
        expectKernelsCompile(model.schedule(target), architecture);
    }
}

TEST_P(Layers, KeepTheirResultsWhenOptimised) {
    const TestModel model = GetParam().model();
    const std::vector<Tensor> expected = model.run(plainReference());
    EXPECT_TRUE(isClose(model.run(optionsFor(Executor::Reference)), expected, kFp32));
    EXPECT_TRUE(isClose(model.run(optionsFor(Executor::Reference, Target::Fp16)), expected, kFp16));
}

INSTANTIATE_TEST_SUITE_P(All, Layers, testing::ValuesIn(layerCases()), kByName);

TestModel convolutionNet(const Shape& input) {
    TestModel m;
    const Name x =
        m.node("MaxPool", {m.node("Relu", {m.conv(m.input(input), {32, 3, 7, 7})})}, {{"kernel_shape", Ints{2, 2}}});
    const Name y = m.conv(m.conv(x, {32, 1, 3, 3}, {{"group", 32}}), {16, 32, 1, 1});
    return m.output(
        m.node("GlobalAveragePool", {m.node("Mul", {y, m.conv(m.node("GlobalAveragePool", {y}), {16, 16, 1, 1})})}));
}

TEST(KernelSources, AreTheSameForAnotherImageSizeAndBatch) {
    const Machine machine = machineOf(90);
    const Schedule first = convolutionNet({1, 3, 40, 40}).schedule(Target::Fp16);
    const Schedule second = convolutionNet({3, 3, 47, 31}).schedule(Target::Fp16);
    ASSERT_EQ(first.steps.size(), second.steps.size());
    for (std::size_t i = 0; i < first.steps.size(); ++i) {
        const Choice choice = proposeChoices(first.steps[i], machine, 1)[0];
        const auto source = [&](const Step& step) {
            return std::get<KernelLaunch>(realizeChoice(step, choice, machine).value().launches[0]).source.text;
        };
        EXPECT_EQ(source(first.steps[i]), source(second.steps[i]));
    }
}

TEST(KernelSources, HoldNoNameFromTheModel) {
    TestModel m(17, "*/ #error ");
    m.output(m.node("Relu", {m.conv(m.input({1, 3, 8, 8}), {8, 3, 3, 3})}));
    for (const std::string& source : sourcesOf(m.schedule(), machineOf(90), 3))
        EXPECT_EQ(source.find("#error"), std::string::npos);
}

}  // namespace
}  // namespace cv::dnn_cuda::test
