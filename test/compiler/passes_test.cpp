#include "passes/passes.hpp"

#include <algorithm>

#include "support/checks.hpp"
#include "support/layer_cases.hpp"

namespace cv::dnn_cuda::test {
namespace {

Name batchNorm(TestModel& m, const Name& x, std::int64_t channels) {
    const Name variance = m.constant(floats({channels}, std::vector<double>(channels, 2)));
    return m.node("BatchNormalization",
                  {x, m.weights({channels}, 1), m.weights({channels}, 1), m.weights({channels}, 1), variance});
}

const TestAttributes& samePadding() {
    static const TestAttributes attributes{{"pads", Ints(4, 1)}};
    return attributes;
}

TEST(Passes, FuseBatchNormResidualAndActivationIntoTheConvolution) {
    TestModel m;
    const Name x = m.input({1, 4, 6, 6});
    m.output(m.node("Relu", {m.node("Add", {batchNorm(m, m.conv(x, {4, 4, 3, 3}, samePadding()), 4), x})}));
    const Schedule schedule = m.schedule();
    ASSERT_EQ(schedule.steps.size(), 1);
    EXPECT_EQ(schedule.steps[0].operands.size(), 2);  // one bias, and the residual
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference)), m.run(plainReference()), kFp32));
}

TEST(Passes, KeepFeatureMapsChannelsLastAndInFp16) {
    TestModel m;
    m.output(m.conv(m.conv(m.input({1, 3, 6, 6}), {16, 3, 3, 3}), {4, 16, 1, 1}));
    const Schedule schedule = m.schedule(Precision::Fp16);
    ASSERT_EQ(schedule.steps.size(), 2);
    EXPECT_EQ(schedule.steps[0].inputs[0].type, DataType::Float);
    EXPECT_EQ(schedule.steps[0].output.type, DataType::Half);
    EXPECT_EQ(schedule.steps[0].output.layout.strides[1], 1);
    EXPECT_EQ(schedule.steps[1].output.type, DataType::Float);
    EXPECT_TRUE(schedule.steps[1].output.layout.isContiguous());
}

TEST(Passes, WriteConcatsAndTransposedOutputsInPlace) {
    TestModel m;
    const Name x = m.input({1, 3, 6, 6});
    const Name both =
        m.node("Concat", {m.conv(x, {8, 3, 1, 1}), m.conv(x, {8, 3, 3, 3}, samePadding())}, {{"axis", 1}});
    const Name rows =
        m.node("Reshape",
               {m.node("Transpose", {m.conv(both, {4, 16, 1, 1})}, {{"perm", Ints{0, 2, 3, 1}}}), m.ints({1, -1, 4})});
    m.output(m.node("Sigmoid", {rows}));
    const Schedule schedule = m.schedule();
    EXPECT_EQ(schedule.steps.size(), 3);
    EXPECT_EQ(schedule.dependencies, (std::vector<std::vector<int>>{{}, {}, {0, 1}}));
}

TEST(Passes, MakeOneKernelOfASoftmax) {
    TestModel m;
    EXPECT_EQ(m.output(m.node("Softmax", {m.node("Mul", {m.input({4, 9}), m.scalar(2)})})).schedule().steps.size(), 1);
}

TEST(Passes, FindAttentionInItsSpellings) {
    for (const LayerCase& layer : layerCases()) {
        if (!std::string_view(layer.name).ends_with("Attention")) continue;
        const std::vector<Step> steps = layer.model().schedule(Precision::Fp16).steps;
        EXPECT_EQ(std::ranges::count_if(steps, &Step::is<Attention>), 1) << layer.name;
        EXPECT_EQ(std::ranges::count_if(steps, &Step::reduces), 0) << layer.name;
    }
}

TEST(Passes, CopyNothingForASplitThatIsPutTogetherAgain) {
    TestModel m;
    const Names halves = m.nodes("Split", {m.conv(m.input({1, 3, 6, 6}), {16, 3, 1, 1})}, {{"axis", 1}}, 2);
    const Name all = m.node("Concat", {halves[0], halves[1], m.conv(halves[1], {8, 8, 1, 1})}, {{"axis", 1}});
    EXPECT_EQ(m.output(m.conv(all, {4, 24, 1, 1})).schedule().steps.size(), 3);
}

TEST(Passes, CopyNothingForConcatsThatExtendEachOther) {
    TestModel m;
    Names parts{m.conv(m.input({1, 3, 6, 6}), {8, 3, 1, 1})};
    for (std::int64_t layer = 1; layer <= 5; ++layer)
        parts.push_back(m.conv(m.node("Concat", parts, {{"axis", 1}}), {8, 8 * layer, 1, 1}));
    EXPECT_EQ(m.output(parts.back()).schedule().steps.size(), 6);
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference)), m.run(plainReference()), kFp32));
}

TEST(Passes, MergeOnlyTheSiblingsThatEndAlike) {
    TestModel m;
    const Name x = m.input({1, 3, 6, 6});
    for (const char* activation : {"Relu", "Tanh", "Relu"})
        m.output(m.conv(m.node(activation, {m.conv(x, {16, 3, 3, 3})}), {4, 16, 1, 1}));
    EXPECT_EQ(m.schedule().steps.size(), 2 + 3);
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference)), m.run(plainReference()), kFp32));
}

Schedule scheduleOf(std::string_view layer) {
    const std::vector<LayerCase> layers = layerCases();
    return std::ranges::find(layers, layer, &LayerCase::name)->model().schedule(Precision::Fp16);
}

TEST(Passes, FoldANormalizationIntoItsProduct) {
    const std::vector<Step> steps = scheduleOf("NormalizedProduct").steps;
    ASSERT_EQ(steps.size(), 2);
    EXPECT_EQ(steps[1].operands.size(), 2);  // the weights' sums, and one bias
}

TEST(Passes, GiveAConstantRowTheShiftOfItsNormalization) {
    TestModel m;
    const Name rows = m.node("Abs", {m.input(floats({2, 512}, std::vector<double>(1024, 3)))});
    const Name y = m.node("LayerNormalization", {rows, m.weights({512}, 1), m.weights({512}, 1)});
    m.output(m.node("MatMul", {y, m.weights({512, 16}, 0.05)}));
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference, Precision::Fp16)), m.run(plainReference()), kFp16));
}

TEST(Passes, LeaveALargeProductOnlyTheScaleOfItsNormalization) {
    TestModel m;
    const Name rows = m.node("Add", {m.node("MatMul", {m.input({4800, 8}), m.weights({8, 1024}, 0.3)}), m.scalar(2)});
    const Name y = m.node("LayerNormalization", {rows, m.weights({1024}, 1), m.weights({1024}, 1)});
    const Schedule schedule = m.output(m.node("MatMul", {y, m.weights({1024, 1024}, 0.02)})).schedule(Precision::Fp16);
    ASSERT_EQ(schedule.steps.size(), 3);
    EXPECT_EQ(schedule.steps[1].output.shape(), (Shape{4800, 1}));
    EXPECT_EQ(schedule.steps[2].inputs[0].buffer, schedule.steps[0].output.buffer);
}

TEST(Passes, CopyNothingForAxesThatAreMergedAndPartedAgain) {
    TestModel m;
    const Name keys = m.node("Slice", {m.input({5, 2, 24}), m.ints({8}), m.ints({16}), m.ints({2})});
    const Name heads = m.node("Transpose", {m.node("Reshape", {keys, m.ints({5, 4, 4})})}, {{"perm", Ints{1, 0, 2}}});
    m.output(m.node("Softmax", {m.node("Reshape", {heads, m.ints({2, 2, 5, 4})})}));
    EXPECT_EQ(m.schedule().steps.size(), 1);
}

TEST(Passes, ScaleByAGateInItsProduct) {
    EXPECT_TRUE(std::ranges::none_of(scheduleOf("SqueezeAndExcite").steps, &Step::isPointwise));
}

TEST(Passes, RollAlongTwoAxesWithOneMap) {
    TestModel m;
    Name x = m.input({1, 6, 6, 16});
    for (const int axis : {1, 2}) {
        const Names parts = m.nodes("Split", {x, m.ints({2, 4})}, {{"axis", axis}}, 2);
        x = m.node("Concat", {parts[1], parts[0]}, {{"axis", axis}});
    }
    EXPECT_EQ(m.output(m.node("Relu", {x})).schedule().steps.size(), 1);
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference)), m.run(plainReference()), kExact));
}

TEST(Passes, MergeNarrowGroups) { EXPECT_EQ(scheduleOf("Grouped").steps[1].as<Convolution>()->groups, 1); }

TEST(Passes, ComputeOnlyTheRowsThatAreRead) {
    TestModel m;
    const Name x = m.node("MatMul", {m.input({2, 50, 16}), m.weights({16, 24}, 0.3)});
    const Name y = m.node("Add", {m.node("MatMul", {m.node("Softmax", {x}), m.weights({24, 24}, 1)}), x});
    m.output(m.node("Gather", {y, m.scalar(7, DataType::Int64)}, {{"axis", 1}}));
    for (const Step& step : m.schedule().steps) EXPECT_EQ(elementCount(step.expression.shape), 2 * 24);
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference)), m.run(plainReference()), kFp32));
}

TEST(Passes, TakeAChainOfMovesThatIsLongerThanTheStack) {
    TestModel m;
    Name x = m.node("Cast", {m.input({6, 10, 8}, DataType::Int8)}, {{"to", 1}});
    const Name shape = m.ints({6, 10, 8});
    for (int move = 0; move < 20000; ++move)
        x = m.node("Reshape", {m.node("Transpose", {x}, {{"perm", Ints{1, 0, 2}}}), shape});
    m.output(m.node("MatMul", {x, m.weights({8, 8}, 1)})).output(m.node("Relu", {m.node("Transpose", {x})}));
    EXPECT_EQ(m.schedule(Precision::Fp16).outputs.size(), 2);
}

TEST(Passes, KeepTheArenaAtTheLiveTensors) {
    constexpr std::size_t kMapBytes = sizeof(float) * 16 * 20 * 20;
    TestModel m;
    Name x = m.conv(m.input({1, 3, 20, 20}), {16, 3, 1, 1});
    for (int block = 0; block < 32; ++block)
        x = m.node("Add", {m.conv(m.conv(x, {16, 16, 3, 3}, samePadding()), {16, 16, 1, 1}), x});
    EXPECT_EQ(m.output(x).schedule().arenaBytes, 3 * kMapBytes);
}

TEST(Precision, LeavesWeightsBeyondItsRangeInFp32) {
    for (const double weight : {1e6, 1e-7}) {
        TestModel m;
        m.output(
            m.node("MatMul", {m.input(floats({1, 2}, {1 / weight, 0})), m.constant(floats({2, 1}, {weight, weight}))}));
        EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference, Precision::Fp16))[0], floats({1, 1}, {1}), kFp32));
    }
}

TEST(Precision, NarrowsAnInputOnlyIfAllReadersWould) {
    for (const std::int64_t window : {3, 7}) {
        for (const bool alsoAdded : {false, true}) {
            TestModel m;
            const Name x = m.input({1, 3, 9, 9});
            m.output(m.conv(x, {8, 3, window, window}));
            if (alsoAdded) m.output(m.node("Add", {x, x}));
            Schedule schedule = m.schedule(Precision::Fp16);
            narrowInput(schedule, schedule.inputs[0]);
            EXPECT_EQ(schedule.buffers[schedule.inputs[0]].type, alsoAdded ? DataType::Float : DataType::Half);
        }
    }
}

TEST(Precision, LeavesMasksAndLogitsInFp32) {
    TestModel m;
    const Name scores = m.node("MatMul", {m.input({4, 8}), m.weights({8, 4}, 1)});
    const Name mask = m.node("Mul", {m.input(floats({4}, {0, 1, 0, 1})), m.scalar(-3e38)});
    m.output(m.node("MatMul", {m.node("Softmax", {m.node("Add", {scores, mask})}), m.weights({4, 2}, 1)}));
    testing::internal::CaptureStderr();
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Reference, Precision::Fp16)), m.run(plainReference()), kFp16));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace cv::dnn_cuda::test
