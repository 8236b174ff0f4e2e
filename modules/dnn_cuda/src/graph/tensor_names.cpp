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

std::vector<TensorId> tensorsNamed(const Model& model, std::string_view name) {
    if (const auto tensor = model.findTensor(name)) return {*tensor};
    // A layer is "onnx_node!NODE", or "onnx_node_output_0!TENSOR" for a node with no name, which we name by that
    // tensor.
    const std::string_view own = name.starts_with("onnx_node") ? name.substr(name.find('!') + 1) : name;
    const auto node = std::ranges::find(model.graph.nodes, own, &Node::name);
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
