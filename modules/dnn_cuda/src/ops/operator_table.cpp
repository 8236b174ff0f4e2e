#include "ops/operator_table.hpp"

#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cv::dnn_cuda {

std::vector<OperatorFamily> operatorFamilies() {
    return {arithmeticOperators(),  activationOperators(), shapeOperators(),         paddingOperators(),
            indexingOperators(),    selectionOperators(),  reductionOperators(),     linearOperators(),
            convolutionOperators(), poolingOperators(),    normalizationOperators(), resizeOperators(),
            samplingOperators(),    attentionOperators(),  recurrentOperators(),     quantizationOperators(),
            signalOperators(),      lossOperators(),       controlOperators()};
}

const Operator* findOperator(std::string_view name) {
    static const auto* const byName = [] {
        auto* index = new std::map<std::string_view, const Operator*>();
        for (const OperatorFamily& family : operatorFamilies()) {
            for (const Operator& row : family.operators) index->emplace(row.name, &row);
        }
        return index;
    }();
    const auto found = byName->find(name);
    return found == byName->end() ? nullptr : found->second;
}

std::vector<const Node*> unsupportedNodes(const Graph& graph) {
    std::vector<const Node*> nodes;
    for (const Node& node : graph.nodes) {
        if (!node.definition && findOperator(node.op) == nullptr) nodes.push_back(&node);
        for (const Graph* inner : node.subgraphs()) nodes = joined(std::move(nodes), unsupportedNodes(*inner));
    }
    return nodes;
}

void requireSupported(const Model& model) {
    std::vector<std::string> labels;
    for (const Node* node : unsupportedNodes(model.graph)) labels.push_back(node->label());
    if (!labels.empty()) fail("{} has unsupported operators: {}", model.source, fmt::join(labels, ", "));
}

}  // namespace cv::dnn_cuda
