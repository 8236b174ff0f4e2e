#include "calibration/selection.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace cv::dnn_cuda {
namespace {

/// Narrow products are bound by latency or memory, and lose the most.
bool gainsFromIntegers(const Node& node, const std::map<TensorId, Constant>& initializers) {
    constexpr std::int64_t kFewestChannels = 16;
    const bool isProduct = node.op == "Conv" || node.op == "Gemm" || node.op == "MatMul";
    const auto weights = isProduct && node.inputs.size() > 1 ? initializers.find(node.inputs[1]) : initializers.end();
    if (weights == initializers.end() || weights->second.type() != DataType::Float || node.inputs[0] == kAbsent)
        return false;
    const Shape& shape = weights->second.shape();
    return shape.size() >= 2 && std::min(shape[0], shape[1]) >= kFewestChannels;
}

}  // namespace

std::vector<TensorId> tensorsToQuantize(const Graph& graph) {
    const std::map<TensorId, Constant> initializers(graph.initializers.begin(), graph.initializers.end());
    std::set<TensorId> tensors;
    std::map<TensorId, const Node*> convolved;  // on integers
    for (const Node& node : graph.nodes) {
        if (node.inputs.empty() || node.outputs.empty()) continue;
        const bool gains = gainsFromIntegers(node, initializers);
        if (gains) tensors.insert(node.inputs[0]);
        if ((gains && node.op == "Conv") || (node.op == "BatchNormalization" && convolved.contains(node.inputs[0])))
            convolved[node.outputs[0]] = &node;
        // The later of two convolutions adds in its epilogue, and the earlier one's result travels through memory.
        if (node.op == "Add" && std::ranges::all_of(node.inputs, [&](TensorId id) { return convolved.contains(id); }))
            tensors.insert(std::ranges::min(node.inputs, {}, [&](TensorId id) { return convolved[id]; }));
    }
    for (const Node& node : graph.nodes) {
        if (node.op == "MaxPool" && !node.outputs.empty() && tensors.contains(node.outputs[0]))
            tensors.insert(node.inputs.begin(), node.inputs.end());
    }
    return {tensors.begin(), tensors.end()};
}

}  // namespace cv::dnn_cuda
