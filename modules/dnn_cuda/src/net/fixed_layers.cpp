#include "net/fixed_layers.hpp"

#include "layers/fixed_layer.hpp"
#include "net/net_layer.hpp"

namespace cv::dnn_cuda {
namespace {

using Signatures = std::vector<FixedLayer::Signature>;

const NetLayer& layerOf(const Node& node) { return dynamic_cast<const NetLayer&>(*node.definition); }

/// Adds what each layer gives for these inputs, up to the first that OpenCV can't compute.
void record(const Model& model, const InputShapes& shapes, std::vector<Signatures>& byNode) {
    std::vector<TensorType> types(model.tensors.size());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        const TensorId id = model.graph.inputs[i];
        types[id] = {model.tensors[id].type.value_or(DataType::Float), shapes[i]};
    }
    for (std::size_t index = 0; index < byNode.size(); ++index) {
        const Node& node = model.graph.nodes[index];
        FixedLayer::Signature signature;
        for (const TensorId id : node.inputs) signature.inputs.push_back(types[id]);
        try {
            signature.results = layerOf(node).resultsFor(signature.inputs);
        } catch (const Error&) {
            return;
        }
        for (std::size_t i = 0; i < std::min(node.outputs.size(), signature.results.size()); ++i)
            types[node.outputs[i]] = signature.results[i];
        if (!std::ranges::contains(byNode[index], signature)) byNode[index].push_back(std::move(signature));
    }
}

}  // namespace

Model withFixedLayers(Model model, const Profile& profile) {
    const auto all = profile.list();
    if (!all)
        fail("a Net of OpenCV's layers needs a profile of at most {} shapes: give it steps", Profile::kMostListed);
    std::vector<Signatures> byNode(model.graph.nodes.size());
    for (const InputShapes& shapes : *all) record(model, shapes, byNode);
    for (std::size_t index = 0; index < byNode.size(); ++index) {
        Node& node = model.graph.nodes[index];
        const std::optional<LayerDescription>& description = layerOf(node).description();
        if (description && description->type != kNoiseType)
            node.definition = std::make_shared<FixedLayer>(*description, std::move(byNode[index]));
    }
    return model;
}

}  // namespace cv::dnn_cuda
