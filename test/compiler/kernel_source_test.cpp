#include "passes/passes.hpp"
#include "pipeline/box_decoding.hpp"
#include "pipeline/frames.hpp"
#include "plan/families.hpp"
#include "support/checks.hpp"
#include "support/kernel_sources.hpp"
#include "support/layer_cases.hpp"

namespace cv::dnn_cuda::test {
namespace {

constexpr std::array kArchitectures{75, 86, 87, 89, 90, 120};

class Layers : public testing::TestWithParam<LayerCase> {};

TEST_P(Layers, CompileForOldAndNewGpus) {
    const TestModel model = GetParam().model();
    const std::vector schedules{model.schedule(Precision::Fp32), model.schedule(Precision::Fp16)};
    for (const int architecture : kArchitectures) expectKernelsCompile(schedules, architecture);
}

TEST_P(Layers, KeepTheirResultsWhenOptimised) {
    const TestModel model = GetParam().model();
    const std::vector<Tensor> expected = model.run(plainReference());
    EXPECT_TRUE(isClose(model.run(settingsFor(Executor::Reference)), expected, kFp32));
    EXPECT_TRUE(isClose(model.run(settingsFor(Executor::Reference, Precision::Fp16)), expected, kFp16));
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
    const Schedule first = convolutionNet({1, 3, 40, 40}).schedule(Precision::Fp16);
    const Schedule second = convolutionNet({3, 3, 47, 31}).schedule(Precision::Fp16);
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
    for (const std::string& source : sourcesOf(m.schedule(), machineOf(90), 3)) EXPECT_FALSE(source.contains("#error"));
}

TEST(KernelSources, CompileForFramesAndBoxes) {
    for (const int architecture : kArchitectures) {
        const BoxLayout layout = architecture % 2 == 0 ? BoxLayout::Yolov8 : BoxLayout::Darknet;
        Builder builder;
        const Term records = builder.input(DataType::Int32, {2, kRecordWords});
        const Term blob = readFrames(records, {}, {architecture == 90 ? 3 : 1, 64, 64}) * 0.5;
        const Terms boxes = decodeBoxes(
            {{builder.input(DataType::Float, layout == BoxLayout::Yolov8 ? Shape{2, 84, 8400} : Shape{2, 1500, 85})},
             {64, 64},
             records},
            {layout});
        WeightFacts facts;
        const Schedule schedule = optimize(builder.finish(joined({blob}, boxes)), Precision::Fp16, {}, facts);
        EXPECT_TRUE(schedule.steps[0].is<ReadFrames>() && schedule.steps[0].expression.has(Opcode::Multiply));
        expectKernelsCompile({schedule}, architecture);
    }
}

}  // namespace
}  // namespace cv::dnn_cuda::test
