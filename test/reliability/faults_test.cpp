#include "reliability/allocations.hpp"
#include "reliability/models.hpp"

namespace cv::dnn_cuda::test {
namespace {

using Faults = GpuTest;

using Results = std::vector<Tensor>;
using Steps = std::vector<std::function<Results()>>;

/// `start` gives steps that share a Net or an Engine. The one that meets the failure must say so, and work next time.
template <class Thrown>
void failEachAllocation(const std::function<Steps()>& start) {
    // Another process could tune the same layers meanwhile, and choose kernels that round otherwise.
    const TemporaryFolder cache;
    const ScopedVariable own("DNN_CUDA_CACHE", cache.path().c_str());
    std::vector<Results> expected;
    for (const auto& step : start()) {
        Results& results = expected.emplace_back(step());
        for (Tensor& result : results) result = result.converted(result.type);
    }
    const allocations::Usage before = allocations::live();
    for (std::size_t successes = 0;; ++successes) {
        SCOPED_TRACE(successes);
        int errors = 0;
        allocations::failAfter(successes);
        auto wanted = expected.begin();
        for (const auto& step : start()) {
            Results results;
            try {
                results = step();
            } catch (const Thrown& error) {
                EXPECT_TRUE(std::string_view(error.what()).contains("out of memory")) << error.what();
                ++errors;
                results = step();
            }
            EXPECT_TRUE(isClose(results, *wanted++, kExact));
        }
        ASSERT_EQ(allocations::live(), before);
        const bool hasFailed = allocations::takeFailure();
        ASSERT_EQ(errors, hasFailed ? 1 : 0);
        if (hasFailed) continue;
        EXPECT_GE(successes, 10);
        return;
    }
}

Results resultsOf(const Mat& mat) {
    return {
        Tensor::borrow(DataType::Float, {static_cast<std::int64_t>(mat.total())}, mat.data).converted(DataType::Float)};
}

/// Each size outgrows the memory of the one before, and then the first plan runs again in what is there now.
Steps growingFrames(const TestModel& model, const std::function<Mat(dnn::Net&)>& finish) {
    Steps steps;
    const auto net = std::make_shared<dnn::Net>(onCuda(model));
    for (const int side : {16, 100, 400, 16}) {
        steps.emplace_back([=] {
            net->setInput(Mat({1, 3, side, side}, CV_32F, Scalar(1.0 / side)));
            return resultsOf(finish(*net));
        });
    }
    return steps;
}

TEST_F(Faults, InANetThrowLeakNothingAndPass) {
    for (const TestModel& model : std::vector<TestModel>{SmallModel(), Eventful()})
        failEachAllocation<Exception>(
            [&] { return growingFrames(model, [](dnn::Net& net) { return net.forward(); }); });
}

TEST_F(Faults, InAnAsynchronousForwardReachItsResult) {
    failEachAllocation<Exception>([] {
        return growingFrames(SmallModel(), [](dnn::Net& net) {
            Mat result;
            net.forwardAsync().get(result);
            return result;
        });
    });
}

TEST_F(Faults, InAnEngineThrowLeakNothingAndPass) {
    failEachAllocation<Error>([] {
        struct State {
            std::optional<Engine> engine;
            std::optional<Context> context;
        };
        const auto state = std::make_shared<State>();
        Steps steps;
        for (const std::int64_t batch : {2, 1, 3, 4}) {
            steps.emplace_back([=] {
                if (!state->engine) state->engine = engineOf(TwoHeads(), batchesUpTo(4, Precision::Fp16));
                if (!state->context) state->context.emplace(*state->engine);
                return runOn(*state->context, *state->engine, Tensor::zeros(DataType::Float, Shape{batch, 3, 16, 16}));
            });
        }
        return steps;
    });
}

/// Each branch passes through a large tensor to a small one.
TestModel wideBranches() {
    TestModel m;
    const Name x = m.input({1, 8, 128, 128});
    Names ends(kMostLanes);
    for (int branch = 0; branch < kMostLanes; ++branch)
        ends[branch] =
            m.conv(m.node("Relu", {m.conv(x, {256, 8, 1 + branch, 1})}), {8, 256, 4, 4}, {{"strides", Ints{8, 8}}});
    return m.output(m.node("Concat", ends, {{"axis", 1}}));
}

TEST_F(Faults, LittleFreeMemoryGivesALeanerPlan) {
    const TestModel model = wideBranches();
    std::size_t plenty = 0;
    Tensor expected;
    {
        Session session = model.open(settingsFor(Executor::Gpu));
        expected = forward(session, model.inputs()[0])[0].converted(DataType::Float);
        plenty = session.report().activationBytes;
    }
    {
        const allocations::Scarcity scarcity(plenty / 2);
        EXPECT_TRUE(isClose(model.run(settingsFor(Executor::Gpu))[0], expected, kFp32));
    }
    EXPECT_LE(engineOf(model, {.memoryLimit = plenty / 2}).report().activationBytes, plenty / 2);

    Session session = model.open(settingsFor(Executor::Gpu));
    {
        const allocations::Scarcity scarcity(plenty / 8);
        EXPECT_TRUE(failsWith([&] { forward(session, model.inputs()[0]); }, {"out of memory"}));
    }
    EXPECT_TRUE(isClose(forward(session, model.inputs()[0])[0], expected, kFp32));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
