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
    Options options = optionsFor(Executor::Gpu);
    options.tuning = Tuning::Off;
    const auto backend = makeGpuBackend(options);
    for (unsigned seed = GetParam() * kSeedsEach; seed < (GetParam() + 1) * kSeedsEach; ++seed) {
        const RandomProgram random(seed);
        const Target target = seed % 2 == 0 ? Target::Fp32 : Target::Fp16;
        WeightRanges ranges;
        const auto results = backend->load(optimize(random.program, target, options.optimizations, ranges))
                                 ->run(random.inputs, Residence::Host);
        EXPECT_TRUE(isClose(results, random.evaluatePlainly(), target == Target::Fp16 ? kFp16 : kFp32))
            << "seed " << seed;
        EXPECT_FALSE(backend->takeOverflow());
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
    Options options = optionsFor(Executor::Gpu);
    options.tuning = Tuning::Off;
    const std::vector<Tensor> expected = m.run(options);
    for (const Optimization off :
         {Optimization::Graphs, Optimization::EarlyLaunch, Optimization::Branches, Optimization::MemoryReuse}) {
        options.optimizations = Optimizations::all().without(off);
        EXPECT_TRUE(isClose(m.run(options), expected, kExact));
    }
    EXPECT_TRUE(isClose(expected, m.run(plainReference()), kFp32));
}

TEST_F(Plans, AreTunedOnceAndThenRecalled) {
    const TemporaryFolder cache;
    Options options = optionsFor(Executor::Gpu, Target::Fp16);
    options.cacheDirectory = cache.path();
    options.tuning = Tuning::Normal;
    options.verbose = true;
    const TestModel m = branchingNet();
    testing::internal::CaptureStderr();
    const std::vector<Tensor> tuned = m.run(options);
    EXPECT_NE(testing::internal::GetCapturedStderr().find("takes"), std::string::npos);
    testing::internal::CaptureStderr();
    EXPECT_TRUE(isClose(m.run(options), tuned, kExact));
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
        Options options = optionsFor(Executor::Gpu);
        options.tuning = Tuning::Off;
        EXPECT_TRUE(isClose(m.run(options), m.run(plainReference()), {3e-7, 2e-6})) << scale;
    }
}

TEST_F(Plans, CarryInfinityAndNanThroughAProduct) {
    TestModel m;
    m.output(m.node(
        "MatMul", {m.input(floats({3, 2}, {INFINITY, 1, NAN, 1, 1, 1})), m.constant(floats({2, 2}, {1.1, -2, 3, 4}))}));
    EXPECT_TRUE(
        isClose(m.run(optionsFor(Executor::Gpu))[0], floats({3, 2}, {INFINITY, -INFINITY, NAN, NAN, 4.1, 2}), kFp32));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
