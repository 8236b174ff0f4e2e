#include "graph/tensor_names.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

std::string listOf(const Model& model, const std::vector<TensorId>& ids) {
    std::vector<std::string_view> names(ids.size());
    std::ranges::transform(ids, names.begin(), [&](TensorId id) -> std::string_view { return model.tensors[id].name; });
    return fmt::format("'{}'", fmt::join(names, "', '"));
}

}  // namespace

// A layer is "onnx_node!NODE", or "onnx_node_output_0!TENSOR" for a node with no name, which we name by that tensor.
std::string_view nodeNameOf(std::string_view layer) {
    return layer.starts_with("onnx_node") ? layer.substr(layer.find('!') + 1) : layer;
}

std::vector<TensorId> tensorsNamed(const Model& model, std::string_view name) {
    for (const Node& node : model.graph.nodes) {
        if (node.definition && node.name == name) return node.outputs;
    }
    if (const auto tensor = model.findTensor(name)) return {*tensor};
    const auto node = std::ranges::find(model.graph.nodes, nodeNameOf(name), &Node::name);
    std::vector<TensorId> outputs = node != model.graph.nodes.end() ? node->outputs : std::vector<TensorId>();
    std::erase(outputs, kAbsent);
    if (outputs.empty())
        fail("{} has no layer or tensor '{}'; its outputs are {}", model.source, name,
             listOf(model, model.graph.outputs));
    return outputs;
}

TensorId inputNamed(const Model& model, std::string_view name) {
    const std::vector<TensorId>& inputs = model.graph.inputs;
    const auto found =
        std::ranges::find_if(inputs, [&](TensorId id) { return name.empty() || model.tensors[id].name == name; });
    if (found == inputs.end())
        fail("{} has no input '{}'; its inputs are {}", model.source, name, listOf(model, inputs));
    return *found;
}

}  // namespace cv::dnn_cuda
