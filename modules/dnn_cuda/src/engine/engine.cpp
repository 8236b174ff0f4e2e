#include "opencv2/dnn_cuda/engine.hpp"

#include "engine/engine_file.hpp"
#include "engine/engine_state.hpp"
#include "onnx/import.hpp"
#include "support/fail.hpp"
#include "support/log.hpp"
#include "support/replace_file.hpp"

namespace cv::dnn_cuda {
namespace {

Blueprint blueprintOf(Model model, const Options& options, const Interface& interface) {
    return {std::make_shared<const Model>(std::move(model)), options, interface};
}

std::string_view textOf(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Engine engineOf(const EngineFile& saved, int device) {
    Blueprint blueprint = saved.blueprint();
    blueprint.options.device = device;
    return Engine(std::make_shared<EngineState>(std::move(blueprint), saved.tuning()));
}

/// Nothing if only a run can tell.
std::optional<std::vector<TensorType>> resultsFor(EngineState& state, const Shapes& inputs) {
    InputShapes shapes = state.wrapped.profile.at(&ShapeRange::opt);
    for (const auto& [name, shape] : inputs) {
        const BindingInfo& input = state.binding(name);
        shapes[input.index] = EngineState::checkedShape(input, shape);
    }
    return state.compiled.resultsFor(state.request, [&](TensorId id) {
        const std::size_t index = state.indexOf(id);
        return TensorType{state.bindings[index].takesFrames ? DataType::Int32 : state.bindings[index].type,
                          shapes[index], Residence::Device};
    });
}

/// The file's tuning, if it was built from the blueprint.
std::optional<SavedTuning> tuningFor(const std::filesystem::path& path, const Blueprint& blueprint) {
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored) || std::filesystem::is_empty(path, ignored)) return std::nullopt;
    if (!isEngineFile(path)) fail("'{}' is no engine file, so it is not replaced with one", path.string());
    try {
        const EngineFile file(path);
        return file.holds(blueprint) ? std::optional(file.tuning()) : std::nullopt;
    } catch (const Error& error) {
        warn(fmt::format("{}; it is built again", error.what()));
        return std::nullopt;
    }
}

}  // namespace

Engine Engine::fromFile(const std::filesystem::path& model, const Options& options, const Interface& interface) {
    if (isEngineFile(model)) fail("'{}' is a saved engine, not a model: use Engine::load", model.string());
    return Engine(std::make_shared<EngineState>(blueprintOf(onnx::importFile(model), options, interface)));
}

Engine Engine::fromBytes(std::span<const std::byte> model, const Options& options, const Interface& interface) {
    return Engine(std::make_shared<EngineState>(blueprintOf(onnx::importBytes(textOf(model)), options, interface)));
}

Engine Engine::load(const std::filesystem::path& file, int device) { return engineOf(EngineFile(file), device); }

Engine Engine::deserialize(std::span<const std::byte> content, int device) {
    return engineOf(EngineFile(Snapshot(textOf(content)), "the engine in memory"), device);
}

Engine Engine::loadOrBuild(const std::filesystem::path& file, const std::filesystem::path& model,
                           const Options& options, const Interface& interface) {
    Blueprint blueprint = blueprintOf(onnx::importFile(model), options, interface);
    const std::optional<SavedTuning> tuning = tuningFor(file, blueprint);
    Engine engine(std::make_shared<EngineState>(std::move(blueprint), tuning.value_or(SavedTuning())));
    if (tuning && tuning->machine == engine.state_->backend->savedTuning().machine) return engine;
    try {
        engine.save(file);
    } catch (const Error& error) {
        warn(fmt::format("{}; the engine will be built again the next time", error.what()));
    }
    return engine;
}

void Engine::save(const std::filesystem::path& file) const {
    encodeEngineFile(state_->blueprint, state_->backend->savedTuning(),
                     [&](const auto& parts) { replaceFile(file, parts, Keeping::Document); });
}

std::vector<std::byte> Engine::serialize() const {
    std::vector<std::byte> content;
    encodeEngineFile(state_->blueprint, state_->backend->savedTuning(), [&](const auto& parts) {
        for (const std::string_view part : parts) {
            const auto bytes = std::as_bytes(std::span(part));
            content.append_range(bytes);
        }
    });
    return content;
}

const std::vector<BindingInfo>& Engine::bindings() const { return state_->bindings; }

const BindingInfo& Engine::binding(std::string_view name) const { return state_->binding(name); }

bool Engine::supports(const Shapes& inputs) const {
    for (const auto& [name, shape] : inputs) std::ignore = binding(name);  // a wrong name is a mistake, not a shape
    try {
        std::ignore = resultsFor(*state_, inputs);
        return true;
    } catch (const Error&) {
        return false;
    }
}

Shapes Engine::outputShapes(const Shapes& inputs) const {
    const std::optional<std::vector<TensorType>> results = resultsFor(*state_, inputs);
    if (!results) fail("only a run can tell the shapes of the outputs of {}", state_->wrapped.model->source);
    Shapes shapes;
    for (const TensorType& result : *results)
        shapes.emplace(bindings()[state_->inputCount() + shapes.size()].name, result.shape);
    return shapes;
}

const Options& Engine::options() const { return state_->blueprint.options; }

Report Engine::report() const {
    Report report = state_->backend->report();
    report.precision = state_->request.precision;
    report.kernels = state_->preparation.kernels;
    report.cpuNodes = state_->compiled.cpuNodes();
    report.activationBytes = state_->preparation.footprint.arena + state_->preparation.footprint.scratch;
    return report;
}

}  // namespace cv::dnn_cuda
