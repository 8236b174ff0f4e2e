#include "model_inputs.hpp"

#include <algorithm>

#include "engine/engine_file.hpp"
#include "graph/tensor_names.hpp"
#include "npy.hpp"
#include "onnx/import.hpp"
#include "runtime/preparation.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::tool {
namespace {

/// Splits NAME=VALUE. Either may hold '=', so the model's own names are tried first.
std::pair<TensorId, std::string> assignment(const Model& model, const std::string& text) {
    for (const TensorId id : model.graph.inputs) {
        const std::string prefix = model.tensors[id].name + '=';
        if (text.starts_with(prefix)) return {id, text.substr(prefix.size())};
    }
    std::error_code ignored;
    const std::size_t equals = std::filesystem::exists(text, ignored) ? std::string::npos : text.find('=');
    if (equals == std::string::npos) return {inputNamed(model, ""), text};
    return {inputNamed(model, text.substr(0, equals)), text.substr(equals + 1)};
}

Shape parseShape(std::string text) {
    constexpr std::string_view kTimesSign = "×";
    for (std::size_t at = 0; (at = text.find(kTimesSign)) != std::string::npos;)
        std::fill_n(&text[at], kTimesSign.size(), 'x');
    Shape shape;
    for (const std::string_view piece : splitAt(text, "xX*, []()")) {
        const auto extent = parseCount(piece);
        if (!extent) fail("'{}' is no shape; write it as 1x3x224x224", text);
        shape.push_back(*extent);
    }
    return shape;
}

ShapeRange parseRange(const std::string& text) {
    std::vector<Shape> shapes;
    for (const std::string_view piece : splitAt(text, ":")) shapes.push_back(parseShape(std::string(piece)));
    if (shapes.size() <= 1) return ShapeRange::only(shapes.empty() ? Shape() : shapes[0]);
    if (shapes.size() == 2 || shapes.size() > 4)
        fail("'{}' is no range of shapes; write it as MIN:OPT:MAX or MIN:OPT:MAX:STEP", text);
    shapes.resize(4);
    return {shapes[0], shapes[1], shapes[2], shapes[3]};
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
    if (!request.tuning.empty()) chosen.tuning = parseTuning("the tuning", request.tuning);
    opened.first.options = static_cast<const Options&>(chosen);
    return opened;
}

}  // namespace

Blueprint openBlueprint(const Request& request) { return open(request).first; }

Session openSession(const Request& request) {
    auto [blueprint, tuning] = open(request);
    Model model = *blueprint.model;
    for (const auto& [name, range] : std::exchange(blueprint.options.shapes, {}))
        model.tensors[inputNamed(model, name)].shape = range.opt;
    Settings settings = Settings::fromEnvironment(blueprint.options);
    if (!request.target.empty()) settings.select(request.target);
    return {std::make_shared<const Model>(std::move(model)), settings, std::move(tuning)};
}

std::map<TensorId, ShapeRange> readShapes(const Model& model, const Request& request) {
    std::map<TensorId, ShapeRange> ranges;
    for (const std::string& text : request.shapes) {
        const auto [id, range] = assignment(model, text);
        ranges[id] = parseRange(range);
    }
    return ranges;
}

Inputs readInputs(const Model& model, const Request& request) {
    Inputs inputs;
    for (const std::string& text : request.inputs) {
        const auto [id, path] = assignment(model, text);
        if (!inputs.emplace(id, readNpy(path)).second) fail("the input '{}' is given twice", model.tensors[id].name);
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
