#include "model_inputs.hpp"

#include <algorithm>

#include "engine/engine_file.hpp"
#include "graph/tensor_names.hpp"
#include "npy.hpp"
#include "onnx/import.hpp"
#include "runtime/preparation.hpp"
#include "support/fail.hpp"
#include "typed_text.hpp"

namespace cv::dnn_cuda::tool {
namespace {

/// Splits NAME=VALUE, or NAME:VALUE as other tools have it. Either part may hold the sign, so the model's own names are
/// tried first.
std::pair<TensorId, std::string> assignment(const Model& model, const std::string& text) {
    for (const char sign : {'=', ':'}) {
        for (const TensorId id : model.graph.inputs) {
            const std::string& name = model.tensors[id].name;
            const std::size_t at = text.find_first_not_of(' ', name.size());
            if (text.starts_with(name) && at != std::string::npos && text[at] == sign) return {id, text.substr(at + 1)};
        }
    }
    std::error_code ignored;
    const std::size_t equals = std::filesystem::exists(parsePath(text), ignored) ? std::string::npos : text.find('=');
    if (equals == std::string::npos) return {inputNamed(model, ""), text};
    return {inputNamed(model, text.substr(0, equals)), text.substr(equals + 1)};
}

std::pair<Blueprint, SavedTuning> open(const Request& request) {
    std::pair<Blueprint, SavedTuning> opened;
    if (isEngineFile(request.model)) {
        const EngineFile file(request.model);
        opened = {file.blueprint(), file.tuning()};
    } else {
        opened.first.model = std::make_shared<const Model>(onnx::importFile(request.model));
    }
    Settings chosen{opened.first.options};
    if (!request.target.empty()) chosen.select(request.target);
    if (!request.calibration.empty()) {
        if (!request.target.empty() && chosen.precision != Precision::Int8)
            fail("a calibration is for the target int8");
        chosen.precision = Precision::Int8;
        chosen.calibration = Calibration::load(request.calibration);
    }
    if (!request.tuning.empty()) chosen.tuning = parseTuning("the tuning", request.tuning);
    opened.first.options = static_cast<const Options&>(chosen);
    return opened;
}

Blueprint atOptShapes(Blueprint blueprint) {
    Model model = *blueprint.model;
    for (const auto& [name, range] : std::exchange(blueprint.options.shapes, {}))
        model.tensors[inputNamed(model, name)].shape = range.opt;
    blueprint.model = std::make_shared<const Model>(std::move(model));
    return blueprint;
}

}  // namespace

Blueprint openBlueprint(const Request& request) { return open(request).first; }

Blueprint openAtOptShapes(const Request& request) { return atOptShapes(openBlueprint(request)); }

Settings settingsFor(const Blueprint& blueprint, const Request& request) {
    Settings settings = Settings::fromEnvironment(blueprint.options);
    const Executor forced = settings.executor;
    if (!request.target.empty()) settings.select(request.target);
    if (forced == Executor::Reference) settings.executor = forced;
    return settings;
}

Session openSession(const Request& request) {
    auto [opened, tuning] = open(request);
    const Blueprint blueprint = atOptShapes(std::move(opened));
    return {blueprint.model, settingsFor(blueprint, request), std::move(tuning)};
}

std::map<TensorId, ShapeRange> readShapes(const Model& model, const Request& request) {
    std::map<TensorId, ShapeRange> ranges;
    for (const std::string& text : request.shapes) {
        const auto [id, range] = assignment(model, text);
        if (!ranges.emplace(id, parseRange(range)).second)
            fail("the shape of '{}' is given twice", model.tensors[id].name);
    }
    return ranges;
}

Inputs readInputs(const Model& model, const Request& request) {
    Inputs inputs;
    for (const std::string& text : request.inputs) {
        const auto [id, path] = assignment(model, text);
        if (!inputs.emplace(id, readNpy(parsePath(path))).second)
            fail("the input '{}' is given twice", model.tensors[id].name);
    }
    return inputs;
}

void inventInputs(const Model& model, const Request& request, Inputs& inputs) {
    const std::map<TensorId, ShapeRange> ranges = readShapes(model, request);
    for (const TensorId id : model.graph.inputs) {
        if (inputs.contains(id)) continue;
        const TensorInfo& input = model.tensors[id];
        const std::optional<Shape> shape = ranges.contains(id) ? ranges.at(id).opt : declaredShape(input);
        if (!shape) fail("the size of the input '{0}' is free; give it with --shape {0}=...", input.name);
        inputs.emplace(id, inventTensor(input.type.value_or(DataType::Float), *shape));
    }
}

}  // namespace cv::dnn_cuda::tool
