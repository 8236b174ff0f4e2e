#include "model_inputs.hpp"

#include <algorithm>
#include <random>

#include "graph/tensor_names.hpp"
#include "npy.hpp"
#include "onnx/import.hpp"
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

Shape declaredShape(const TensorInfo& input) {
    Shape shape = input.shape.value_or(Shape{kFreeExtent, kFreeExtent});
    if (!shape.empty() && shape[0] == kFreeExtent) shape[0] = 1;
    if (std::ranges::count(shape, kFreeExtent) > 0)
        fail("the size of the input '{0}' is free; give it with --shape {0}=...", input.name);
    return shape;
}

}  // namespace

Session openSession(const Request& request) {
    Options options = Options::fromEnvironment();
    options.select(request.target);
    return {std::make_shared<const Model>(onnx::importFile(request.model)), options};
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
    std::map<TensorId, Shape> shapes;
    for (const std::string& text : request.shapes) {
        const auto [id, shape] = assignment(model, text);
        shapes[id] = parseShape(shape);
    }
    std::minstd_rand random;
    for (const TensorId id : model.graph.inputs) {
        if (inputs.contains(id)) continue;
        const Shape shape = shapes.contains(id) ? shapes[id] : declaredShape(model.tensors[id]);
        const DataType type = model.tensors[id].type.value_or(DataType::Float);
        std::vector<float> values(elementCount(shape), 1);
        if (isFloat(type))
            std::ranges::generate(values, [&] { return std::uniform_real_distribution<float>()(random); });
        inputs.emplace(id, Tensor::of(type, shape, values));
    }
}

}  // namespace cv::dnn_cuda::tool
