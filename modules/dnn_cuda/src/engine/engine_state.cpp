#include "engine/engine_state.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "ops/operator_table.hpp"
#include "support/log.hpp"

namespace cv::dnn_cuda {
namespace {

WrappedModel wrapChecked(const Blueprint& blueprint) {
    const Model& model = *blueprint.model;
    requireSupported(model);
    return wrap(model, Profile::of(model, blueprint.options), blueprint.interface);
}

Shape withFreeExtents(const ShapeRange& range) {
    Shape shape = range.opt;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (range.min[axis] != range.max[axis]) shape[axis] = kFreeExtent;
    }
    return shape;
}

BindingInfo describeInput(const WrappedModel& wrapped, std::size_t index) {
    const TensorInfo& tensor = wrapped.model->tensors[wrapped.model->graph.inputs[index]];
    BindingInfo info{tensor.name, narrow<int>(index), Direction::Input, tensor.type.value_or(DataType::Float)};
    info.profile = wrapped.profile.ranges()[index];
    info.takesFrames = wrapped.frames && wrapped.frames->index == index;
    if (info.takesFrames) {
        info.type = DataType::UInt8;
        for (Shape* shape : {&info.profile.min, &info.profile.opt, &info.profile.max, &info.profile.step})
            shape->resize(1);
    }
    info.shape = withFreeExtents(info.profile);
    return info;
}

BindingInfo describeOutput(const Model& model, const Preparation& preparation, std::size_t output) {
    const TensorInfo& tensor = model.tensors[model.graph.outputs[output]];
    BindingInfo info{tensor.name, narrow<int>(model.graph.inputs.size() + output), Direction::Output,
                     tensor.type.value_or(DataType::Float), tensor.shape.value_or(Shape())};
    if (preparation.outputs.empty()) return info;
    info.type = preparation.outputs[output].type;
    info.profile = preparation.outputs[output].range;
    info.shape =
        preparation.dependsOnData ? Shape(info.profile.opt.size(), kFreeExtent) : withFreeExtents(info.profile);
    return info;
}

void reportCpuNodes(const std::vector<std::string>& nodes, const Settings& settings) {
    if (nodes.empty()) return;
    const std::string cause = fmt::format("there is only CPU code for {}", fmt::join(nodes, ", "));
    if (settings.strict) fail("{}, and strictness forbids the CPU", cause);
    warn(cause + "; the rest of the engine runs on CUDA");
}

}  // namespace

EngineState::EngineState(Blueprint source, const SavedTuning& saved)
    : blueprint(std::move(source)),
      settings(Settings::fromEnvironment(blueprint.options)),
      wrapped(wrapChecked(blueprint)),
      request{blueprint.options.precision, settings.optimizations, wrapped.model->graph.outputs},
      hasHostPlan(usesHalf(request.precision) && !wrapped.frames),
      backend(makeBackend(settings, saved)),
      compiled(wrapped.model, *backend, settings) {
    reportCpuNodes(compiled.cpuNodes(), settings);
    Rehearsal rehearsal{request, {}, std::vector(inputCount(), Residence::Device), hasHostPlan};
    for (std::size_t i = 0; i < inputCount(); ++i) {
        const BindingInfo& input = bindings.emplace_back(describeInput(wrapped, i));
        const Shape& largest = wrapped.profile.ranges()[i].max;
        rehearsal.values.push_back(input.takesFrames ? Tensor::zeros(DataType::Int32, largest)
                                                     : inventTensor(input.type, largest));
    }
    compiled.keepMorePlans(Profile::kMostListed);
    preparation = prepare(compiled, *backend, wrapped.profile, rehearsal);
    // The later segments of such a model may be of a kind that the made-up inputs did not bring.
    if (!preparation.dependsOnData) backend->stopTuning(preparation.spareWeightBytes);
    for (std::size_t i = 0; i < request.outputs.size(); ++i)
        bindings.push_back(describeOutput(*wrapped.model, preparation, i));
    for (const BindingInfo& info : bindings) {
        if (std::ranges::count(bindings, info.name, &BindingInfo::name) > 1)
            fail("{} has two bindings named '{}'", wrapped.model->source, info.name);
    }
}

const BindingInfo& EngineState::binding(std::string_view name) const {
    const auto found = std::ranges::find(bindings, name, &BindingInfo::name);
    if (found != bindings.end()) return *found;
    if (name.empty() && inputCount() > 0) return bindings[0];
    std::vector<std::string_view> names(bindings.size());
    std::ranges::transform(bindings, names.begin(), &BindingInfo::name);
    fail("the engine has no binding '{}'; it has '{}'", name, fmt::join(names, "', '"));
}

std::size_t EngineState::indexOf(TensorId input) const {
    const std::vector<TensorId>& ids = wrapped.model->graph.inputs;
    return std::ranges::find(ids, input) - ids.begin();
}

Shape EngineState::checkedShape(const BindingInfo& input, const Shape& shape) {
    if (input.direction != Direction::Input) fail("'{}' is no input", input.name);
    requireWithin(input.profile, shape, input.name);
    return input.takesFrames ? Shape{shape[0], kRecordWords} : shape;
}

}  // namespace cv::dnn_cuda
