#include "fuzz/targets.hpp"

#include <cstdlib>

#include <sys/mman.h>
#include <unistd.h>

#include "engine/engine_file.hpp"
#include "engine/engine_state.hpp"
#include "npy.hpp"
#include "onnx/import.hpp"
#include "plan/families.hpp"
#include "plan/step_space.hpp"

namespace cv::dnn_cuda::fuzz {
namespace {

constexpr std::int64_t kMostElements = 1 << 14;
constexpr std::size_t kMostIterations = 8;

/// Writes kernels for any schedule, and evaluates the small ones.
class ThriftyBackend final : public Backend {
public:
    ThriftyBackend(bool writesKernels, SavedTuning saved) : writesKernels_(writesKernels), saved_(std::move(saved)) {}

    std::shared_ptr<Executable> load(Schedule schedule) override {
        constexpr double kMostWork = 1 << 20;
        constexpr std::size_t kMostWritten = 4;
        constexpr int kMostSegments = 32;  // each lowers its unfinished node again from the start
        if (++segments_ > kMostSegments) fail("it is too large a job");
        double work = 0;
        for (std::size_t i = 0; i < schedule.steps.size(); ++i) {
            const Step& step = schedule.steps[i];
            if (writesKernels_ && i < kMostWritten) writeKernels(step);
            work += stepsToEvaluate(step);
        }
        for (const Buffer& buffer : schedule.buffers) work += static_cast<double>(buffer.bytes());
        if (work > kMostWork) fail("it is too large a job");
        return evaluator_->load(std::move(schedule));
    }
    std::unique_ptr<Queue> makeQueue() override { return evaluator_->makeQueue(); }
    [[nodiscard]] Report report() const override { return evaluator_->report(); }

private:
    static double stepsToEvaluate(const Step& step) {
        const auto* pool = step.as<Pool>();
        const auto positions = static_cast<double>(elementCount(step.expression.shape));
        double each = pool != nullptr ? static_cast<double>(elementCount(pool->window.extents)) : 1;
        if (step.is<Suppress>()) each = positions;
        double steps = positions * each + workOf(step).flops / 8;
        for (const Place& input : step.inputs) steps += static_cast<double>(elementCount(input.shape()));
        return steps;
    }

    void writeKernels(const Step& step) const {
        const Machine hopper{{"", 90, 132, std::size_t{227} << 10}};
        if (!realizeChoice(step, proposeChoices(step, hopper, 1).at(0), hopper)) std::abort();
        for (const SavedTuning::Choice& stored : saved_.choices)
            std::ignore = realizeChoice(step, {stored.family, stored.parameters}, hopper);
    }

    bool writesKernels_;
    SavedTuning saved_;
    int segments_ = 0;
    std::unique_ptr<Backend> evaluator_ = makeReferenceBackend();
};

/// Numbers on which code tends to trip, among plain ones.
Tensor awkwardTensor(const TensorType& type, std::minstd_rand& random) {
    static constexpr std::array<double, 8> kAwkward{0, -1, 1e30, -1e30, 0x1p31, 70000, NAN, INFINITY};
    if (elementCount(type.shape) > kMostElements) fail("it is too large a job");
    std::vector<double> values(elementCount(type.shape));
    for (double& value : values)
        value = random() % 8 == 0 ? kAwkward.at(random() % kAwkward.size()) : static_cast<double>(random() % 4);
    return Tensor::of(type.type, type.shape, values);
}

void run(const std::shared_ptr<const Model>& model, const Options& options,
         const std::function<TensorType(TensorId)>& typeOf, Backend& backend, std::minstd_rand& random) {
    CompiledModel compiled(model, backend, options);
    const Request request{options.precision, Optimizations::all(), model->graph.outputs};
    std::ignore = compiled.resultsFor(request, typeOf);  // takes shapes that are too large to run
    const std::unique_ptr<Queue> queue = backend.makeQueue();
    Run run{*queue};
    compiled.run(request, [&](TensorId id) { return awkwardTensor(typeOf(id), random); }, run);
}

std::minstd_rand randomFor(std::string_view bytes) { return std::minstd_rand(digestOf(bytes).low); }

/// For the parsers that take a path.
std::string fileWith(std::string_view bytes) {
    static const int kFile = memfd_create("input", 0);
    if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) != std::ssize(bytes)) std::abort();
    return fmt::format("/proc/self/fd/{}", kFile);
}

}  // namespace

void feedOnnx(std::string_view bytes) {
    std::minstd_rand random = randomFor(bytes);
    const auto model = std::make_shared<const Model>(onnx::importBytes(bytes));
    const auto typeOf = [&](TensorId id) {
        TensorType type{model->tensors[id].type.value_or(DataType::Float), model->tensors[id].shape.value_or(Shape())};
        std::ranges::replace(type.shape, kFreeExtent, 2);
        return type;
    };
    ThriftyBackend backend(random() % 4 == 0, {});
    run(model, {.precision = random() % 2 == 0 ? Precision::Fp32 : Precision::Fp16, .loopLimit = kMostIterations},
        typeOf, backend, random);
}

void feedEngine(std::string_view bytes) {
    std::minstd_rand random = randomFor(bytes);
    const EngineFile file(Snapshot(bytes), "the input");
    Blueprint blueprint = file.blueprint();
    blueprint.options.loopLimit = kMostIterations;
    std::ignore = file.holds(blueprint);

    // A whole engine has no limit on its work, so its largest shape is tried first.
    const WrappedModel wrapped =
        wrap(*blueprint.model, Profile::of(*blueprint.model, blueprint.options), blueprint.interface);
    const std::vector<TensorId>& inputs = wrapped.model->graph.inputs;
    const InputShapes largest = wrapped.profile.at(&ShapeRange::max);
    const auto typeOf = [&](TensorId id) {
        return TensorType{wrapped.model->tensors[id].type.value_or(DataType::Float),
                          largest.at(std::ranges::find(inputs, id) - inputs.begin())};
    };
    ThriftyBackend backend(random() % 4 == 0, file.tuning());
    CompiledModel compiled(wrapped.model, backend, blueprint.options);
    const Request request{blueprint.options.precision, Optimizations::all(), wrapped.model->graph.outputs};
    const bool isWhole = compiled.resultsFor(request, typeOf).has_value();
    if (!isWhole && !wrapped.frames) run(wrapped.model, blueprint.options, typeOf, backend, random);
    const auto shapes = wrapped.profile.list();
    const auto isSmall = [](const Shape& shape) { return elementCount(shape) <= kMostElements; };
    if (isWhole && shapes && shapes->size() <= 4 && std::ranges::all_of(largest, isSmall))
        const EngineState engine(blueprint, file.tuning());
}

void feedTable(std::string_view bytes) {
    const Calibration calibration = Calibration::load(fileWith(bytes));
    Model model;
    for (const auto& [name, range] : calibration.ranges) {
        const auto id = static_cast<TensorId>(model.tensors.size());
        model.tensors.insert(model.tensors.end(), {{name}, {}});
        model.graph.inputs.push_back(id);
        model.graph.outputs.push_back(id + 1);
        model.graph.nodes.push_back({"Neg", 13, "", {id}, {id + 1}});
    }
    std::minstd_rand random = randomFor(bytes);
    ThriftyBackend backend(false, {});
    run(
        std::make_shared<const Model>(std::move(model)), {.precision = Precision::Int8, .calibration = calibration},
        [](TensorId) { return TensorType{DataType::Float, {4}}; }, backend, random);
}

void feedNpy(std::string_view bytes) { std::ignore = tool::readNpy(fileWith(bytes)).values<double>(); }

}  // namespace cv::dnn_cuda::fuzz
