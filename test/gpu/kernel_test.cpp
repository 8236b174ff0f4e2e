#include <algorithm>

#include "graph/evaluate.hpp"
#include "plan/families.hpp"
#include "plan/launcher.hpp"
#include "plan/product_tiling.hpp"
#include "support/arithmetic.hpp"
#include "support/checks.hpp"
#include "support/gpu.hpp"
#include "support/layer_cases.hpp"

namespace cv::dnn_cuda::test {
namespace {

/// With so few multiprocessors that blocks which stay get several tiles of a small layer.
Machine shrunk(Machine machine) {
    machine.multiprocessors = 2;
    return machine;
}

Tenure tenureOf(const Choice& choice) {
    return choice.family == "product" ? ProductTiling::from(choice.parameters).value().tenure : Tenure::OneTile;
}

/// Holds candidates of each step against the evaluator, on the same inputs. Each buffer is an allocation of its
/// own, and all of the output's is compared, so a stray write shows.
class StepChecker {
public:
    StepChecker(const TestModel& model, Precision precision)
        : schedule_(model.schedule(precision)),
          toolchain_(Settings::fromEnvironment()),
          launcher_(toolchain_, stream_),
          flag_(sizeof(int)) {
        for (const Buffer& buffer : schedule_.buffers) {
            const auto elements = narrow<std::int64_t>(buffer.bytes() / sizeOf(buffer.type));
            host_.push_back(buffer.constant ? buffer.packedConstant()
                                            : Tensor::of(buffer.type, {elements}, std::vector<double>(elements, 77)));
            addresses_.push_back(device_.emplace_back(buffer.bytes()).get().get());
        }
        for (std::size_t i = 0; i < schedule_.inputs.size(); ++i)
            std::ranges::copy(model.inputs()[i].bytes(), host_[schedule_.inputs[i]].bytes().begin());
    }

    /// Returns how many recipes it ran.
    int check(const std::function<std::vector<Choice>(const Step&, const Machine&)>& choicesOf,
              Tolerance fine = kFp32) {
        int checked = 0;
        for (const Step& step : schedule_.steps) {
            for (const Place& place : step.reads())
                csl::copy(device_[place.buffer].span(), host_[place.buffer].bytes(), launcher_.stream());
            const Tensor before = host_[step.output.buffer].converted(step.output.type);
            const auto tensorAt = [&](const Place& place) { return host_[place.buffer].withLayout(place.layout); };
            evaluateInto(step.rebound(tensorAt, tensorAt(step.output)));
            const bool coarse =
                sizeOf(step.output.type) == 2 || (step.inputs.size() > 1 && sizeOf(step.inputs[1].type) == 2);
            for (const Choice& choice : choicesOf(step, toolchain_.machine())) {
                const std::optional<Recipe> recipe = tenureOf(choice) != Tenure::OneTile
                                                         ? realizeChoice(step, choice, shrunk(toolchain_.machine()))
                                                         : toolchain_.realize(step, choice);
                if (!recipe) continue;
                EXPECT_TRUE(isClose(run(step, *recipe, before), host_[step.output.buffer], coarse ? kFp16 : fine))
                    << step.origin << ' ' << choice.describe();
                ++checked;
            }
        }
        return checked;
    }

private:
    Tensor run(const Step& step, const Recipe& recipe, const Tensor& before) {
        const csl::StreamView stream = launcher_.stream();
        const csl::Span<std::byte> output = device_[step.output.buffer].span();
        csl::copy(output, before.bytes(), stream);
        stream.synchronize();
        launcher_.enqueue(recipe, {addresses_, launcher_.reserveScratch(recipe.scratchBytes), flag_.get().get()});
        Tensor result = Tensor::zeros(before.type, before.shape());
        csl::copy(result.bytes(), output, stream);
        stream.synchronize();
        return result;
    }

    Schedule schedule_;
    Toolchain toolchain_;
    csl::Stream stream_;
    Launcher launcher_;
    csl::ManagedPtr<std::byte> flag_;
    std::vector<Tensor> host_;
    std::vector<csl::ManagedPtr<std::byte>> device_;
    std::vector<std::byte*> addresses_;
};

/// The first choice, the last of the tuner's list, and a few from all over the rest.
std::vector<Choice> sampledChoices(const Step& step, const Machine& machine) {
    std::vector<Choice> choices = proposeChoices(step, machine, 2);
    if (step.isProduct() && elementCount(step.inputs[1].shape()) < 3 * step.inputs[1].shape()[0] + 1) return choices;
    std::mt19937 random(1);
    std::ranges::sample(proposeChoices(step, machine, 10000), std::back_inserter(choices), step.isProduct() ? 4 : 10,
                        random);
    for (const TileMath math : {TileMath::Warpgroup, TileMath::Patches}) {
        std::vector<Choice> warpgroups = proposeChoices(step, machine, 10000);
        std::erase_if(warpgroups, [&](const Choice& choice) {
            return choice.family != "product" || choice.parameters[0] != static_cast<int>(math);
        });
        std::ranges::sample(warpgroups, std::back_inserter(choices), 5, random);
    }
    for (const Tenure tenure : {Tenure::Resident, Tenure::Streaming}) {
        std::vector<Choice> staying = proposeChoices(step, shrunk(machine), 10000);
        std::erase_if(staying, [&](const Choice& choice) { return tenureOf(choice) != tenure; });
        std::ranges::sample(staying, std::back_inserter(choices), 4, random);
    }
    return choices;
}

class Kernels : public GpuTest, public testing::WithParamInterface<LayerCase> {};

TEST_P(Kernels, AgreeWithTheEvaluatorInFp32) {
    EXPECT_GT(StepChecker(GetParam().model(), Precision::Fp32).check(sampledChoices), 0);
}

TEST_P(Kernels, AgreeWithTheEvaluatorInFp16) {
    EXPECT_GT(StepChecker(GetParam().model(), Precision::Fp16).check(sampledChoices), 0);
}

INSTANTIATE_TEST_SUITE_P(All, Kernels, testing::ValuesIn(layerCases()), kByName);

using Tf32Kernels = GpuTest;

// The terms are positive, so factors that were cut short instead of rounded would show.
TEST_F(Tf32Kernels, RoundTheirFactors) {
    TestModel m;
    m.output(
        m.node("MatMul", {m.node("Abs", {m.input({300, 512})}), m.node("Abs", {m.weights({512, 96}, 1.0 / 300)})}));
    EXPECT_GT(StepChecker(m, Precision::Tf32).check(sampledChoices, {5e-5, 3e-4}), 0);
}

using SplitKernels = GpuTest;

/// Results are near 1 again, so that errors are relative.
TestModel productOf(const Tensor& rows, const Tensor& columns, double scale) {
    TestModel m;
    return m.output(m.node("Mul", {m.node("MatMul", {m.input(rows), m.input(columns)}), m.scalar(scale)}));
}

TEST_F(SplitKernels, HaveFp32AccuracyAtAnyMagnitude) {
    std::mt19937 random(1);
    for (const auto& [ofRows, ofColumns] : {std::pair{1e-30, 1e5}, {1e34, 1e-28}}) {
        const TestModel m =
            productOf(randomTensor(random, DataType::Float, {150, 256}, ofRows),
                      randomTensor(random, DataType::Float, {256, 72}, ofColumns), 1 / (16 * ofRows * ofColumns));
        EXPECT_GT(StepChecker(m, Precision::Fp32).check(sampledChoices, {4e-7, 4e-6}), 0);
    }
}

TEST_F(SplitKernels, HaveNoBiasOverLongSums) {
    constexpr std::int64_t kDepth = 32768;
    std::mt19937 random(1);
    const auto positive = [&](const Shape& shape) {
        std::vector<double> values = randomTensor(random, DataType::Float, shape).values<double>();
        for (double& value : values) value = std::abs(value);
        return floats(shape, values);
    };
    const TestModel m = productOf(positive({70, kDepth}), positive({kDepth, 24}), 2.0 / kDepth);
    EXPECT_GT(StepChecker(m, Precision::Fp32).check(sampledChoices, {2e-6, 1e-5}), 0);
}

TEST_F(SplitKernels, KeepInfAndNanToTheirRowsAndColumns) {
    std::mt19937 random(1);
    std::vector<double> rows = randomTensor(random, DataType::Float, {150, 256}).values<double>();
    std::vector<double> columns = randomTensor(random, DataType::Float, {256, 72}, 1.0 / 16).values<double>();
    rows[3 * 256 + 40] = HUGE_VAL;
    rows[70 * 256 + 200] = -HUGE_VAL;
    rows[149 * 256 + 7] = NAN;
    rows[90 * 256 + 130] = std::numeric_limits<float>::max();
    columns[100 * 72 + 5] = HUGE_VAL;
    const TestModel m = productOf(floats({150, 256}, rows), floats({256, 72}, columns), 0.5);
    EXPECT_GT(StepChecker(m, Precision::Fp32).check(sampledChoices), 0);
}

using LibraryKernels = GpuTest;

TEST_F(LibraryKernels, AgreeWithTheEvaluator) {
    if (Settings::fromEnvironment().architectureCap != 0)
        GTEST_SKIP() << "a capped architecture leaves the libraries out";
    std::map<std::string, int> checked;
    for (const LayerCase& layer : layerCases()) {
        SCOPED_TRACE(layer.name);
        for (const Precision precision : {Precision::Fp32, Precision::Fp16}) {
            for (const char* family : {"cudnn", "cublas"}) {
                checked[family] += StepChecker(layer.model(), precision).check([&](const Step& step, const Machine&) {
                    std::vector<Choice> choices = Libraries::propose(step);
                    std::erase_if(choices, [&](const Choice& choice) { return choice.family != family; });
                    return choices;
                });
            }
        }
    }
    EXPECT_GT(checked["cudnn"], 4);
    EXPECT_GT(checked["cublas"], 4);
}

}  // namespace
}  // namespace cv::dnn_cuda::test
