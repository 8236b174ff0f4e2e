#include <cmath>

#include "passes/passes.hpp"
#include "support/checks.hpp"
#include "support/gpu.hpp"
#include "support/random_program.hpp"
#include "support/test_model.hpp"

namespace cv::dnn_cuda::test {
namespace {

class GpuPrograms : public GpuTest, public testing::WithParamInterface<unsigned> {};

TEST_P(GpuPrograms, AgreeWithTheEvaluator) {
    constexpr unsigned kSeedsEach = 8;
    Settings settings = settingsFor(Executor::Gpu);
    settings.tuning = Tuning::Off;
    const auto backend = makeBackend(settings);
    const auto queue = backend->makeQueue();
    for (unsigned seed = GetParam() * kSeedsEach; seed < (GetParam() + 1) * kSeedsEach; ++seed) {
        const RandomProgram random(seed);
        const Precision precision = seed % 2 == 0 ? Precision::Fp32 : Precision::Fp16;
        WeightFacts facts;
        const auto results = queue->run(
            {backend->load(optimize(random.program, precision, settings.optimizations, facts)), random.inputs}, {});
        EXPECT_TRUE(isClose(results, random.evaluatePlainly(), precision == Precision::Fp16 ? kFp16 : kFp32))
            << "seed " << seed;
        EXPECT_FALSE(queue->takeOverflow());
    }
}

INSTANTIATE_TEST_SUITE_P(Random, GpuPrograms, testing::Range(0U, 16U));

using Plans = GpuTest;

TestModel branchingNet() {
    TestModel m;
    Name x = m.conv(m.input({1, 3, 24, 24}), {16, 3, 3, 3});
    for (int block = 0; block < 4; ++block) {
        x = m.node("Concat",
                   {m.conv(x, {8, 16, 1, 1}), m.node("Relu", {m.conv(x, {8, 16, 3, 3}, {{"pads", Ints(4, 1)}})})},
                   {{"axis", 1}});
    }
    return m.output(x);
}

TEST_F(Plans, GiveTheSameBitsHoweverTheyAreLaunched) {
    const TestModel m = branchingNet();
    Settings settings = settingsFor(Executor::Gpu);
    settings.tuning = Tuning::Off;
    const std::vector<Tensor> expected = m.run(settings);
    for (const Optimization off :
         {Optimization::Graphs, Optimization::EarlyLaunch, Optimization::Branches, Optimization::MemoryReuse}) {
        settings.optimizations = Optimizations::all().without(off);
        EXPECT_TRUE(isClose(m.run(settings), expected, kExact));
    }
    EXPECT_TRUE(isClose(expected, m.run(plainReference()), kFp32));
}

TEST_F(Plans, AreTunedOnceAndThenRecalled) {
    const TemporaryFolder cache;
    Settings settings = settingsFor(Executor::Gpu, Precision::Fp16);
    settings.cacheDirectory = cache.path();
    settings.tuning = Tuning::Normal;
    settings.verbose = true;
    const TestModel m = branchingNet();
    testing::internal::CaptureStderr();
    const std::vector<Tensor> tuned = m.run(settings);
    EXPECT_TRUE(testing::internal::GetCapturedStderr().contains("takes"));
    testing::internal::CaptureStderr();
    EXPECT_TRUE(isClose(m.run(settings), tuned, kExact));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_TRUE(isClose(tuned, m.run(plainReference()), kFp16));
}

TEST_F(Plans, KeepFp32AccuracyOverLongSumsOfAnyMagnitude) {
    for (const double scale : {1e-15, 1.0, 1e15}) {
        TestModel m;
        // All terms are positive, which is where rounding toward zero would add up.
        const Name x = m.node("Mul", {m.node("Abs", {m.input({32, 16384})}), m.scalar(scale)});
        m.output(
            m.node("Mul", {m.node("MatMul", {x, m.node("Abs", {m.weights({16384, 16}, 1)})}), m.scalar(1e-4 / scale)}));
        Settings settings = settingsFor(Executor::Gpu);
        settings.tuning = Tuning::Off;
        EXPECT_TRUE(isClose(m.run(settings), m.run(plainReference()), {3e-7, 2e-6})) << scale;
    }
}

TEST_F(Plans, NormalizeTheRowsOfALargeProductAsInFp32) {
    TestModel m;
    const Name rows = m.node("Add", {m.node("MatMul", {m.input({4800, 8}), m.weights({8, 1024}, 0.3)}), m.scalar(2)});
    const Name y = m.node("LayerNormalization", {rows, m.weights({1024}, 1), m.weights({1024}, 1)});
    m.output(m.node("MatMul", {y, m.weights({1024, 1024}, 0.02)}));
    EXPECT_TRUE(isClose(m.run(settingsFor(Executor::Gpu, Precision::Fp16)), m.run(settingsFor(Executor::Gpu)), kFp16));
}

TEST_F(Plans, CarryInfinityAndNanThroughAProduct) {
    TestModel m;
    m.output(m.node(
        "MatMul", {m.input(floats({3, 2}, {INFINITY, 1, NAN, 1, 1, 1})), m.constant(floats({2, 2}, {1.1, -2, 3, 4}))}));
    EXPECT_TRUE(
        isClose(m.run(settingsFor(Executor::Gpu))[0], floats({3, 2}, {INFINITY, -INFINITY, NAN, NAN, 4.1, 2}), kFp32));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
