#include "graph/model.hpp"

#include <algorithm>
#include <queue>
#include <set>
#include <unordered_map>

#include "support/fail.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda {

DataType dataTypeOfCode(std::int64_t code) {
    switch (code) {
        case 1: return DataType::Float;
        case 2: return DataType::UInt8;
        case 3: return DataType::Int8;
        case 4: return DataType::UInt16;
        case 5: return DataType::Int16;
        case 6: return DataType::Int32;
        case 7: return DataType::Int64;
        case 8: fail("strings are not supported");
        case 9: return DataType::Bool;
        case 10: return DataType::Half;
        case 11: return DataType::Double;
        case 12: return DataType::UInt32;
        case 13: return DataType::UInt64;
        case 16: return DataType::BFloat16;
        default: fail("ONNX's element type {} is not supported", code);
    }
}

std::vector<TensorId> Node::reads() const {
    std::vector<TensorId> ids = joined(inputs, captures);
    std::erase(ids, kAbsent);
    return ids;
}

std::vector<const Graph*> Node::subgraphs() const {
    std::vector<const Graph*> graphs;
    for (const auto& [key, attribute] : attributes) {
        if (const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&attribute)) graphs.push_back(graph->get());
    }
    return graphs;
}

void Node::findCaptures() {
    for (const Graph* graph : subgraphs()) captures.append_range(freeTensorsOf(*graph));
}

void sortNodes(Graph& graph) {
    std::vector<Node>& nodes = graph.nodes;
    std::unordered_map<TensorId, std::size_t> producers;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        for (const TensorId output : nodes[node].outputs) producers[output] = node;
    }
    std::vector<std::vector<std::size_t>> readers(nodes.size());
    std::vector<int> awaited(nodes.size());
    std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
        for (const TensorId read : nodes[node].reads()) {
            if (!producers.contains(read)) continue;
            readers[producers[read]].push_back(node);
            ++awaited[node];
        }
        if (awaited[node] == 0) ready.push(node);
    }
    std::vector<Node> sorted;
    while (!ready.empty()) {
        const std::size_t node = ready.top();
        ready.pop();
        sorted.push_back(std::move(nodes[node]));
        for (const std::size_t reader : readers[node]) {
            if (--awaited[reader] == 0) ready.push(reader);
        }
    }
    if (const auto stuck = std::ranges::find_if(awaited, std::identity{}); stuck != awaited.end()) {
        refuse("{} depends on a cycle", nodes[stuck - awaited.begin()].label());
    }
    nodes = std::move(sorted);
}

void requireWithinLimits(const Graph& graph) {
    std::size_t nodes = 0;
    std::vector<const Graph*> level{&graph};
    for (int depth = 1; !level.empty(); ++depth) {
        limits::kNesting.require(depth);
        for (const Graph* one : std::exchange(level, {})) {
            limits::kNodes.require(nodes += one->nodes.size());
            for (const Node& node : one->nodes) level = joined(std::move(level), node.subgraphs());
        }
    }
}

std::vector<TensorId> freeTensorsOf(const Graph& graph) {
    std::set<TensorId> read(graph.outputs.begin(), graph.outputs.end());
    for (const Node& node : graph.nodes) {
        for (const TensorId id : node.reads()) read.insert(id);
    }
    for (const TensorId id : graph.inputs) read.erase(id);
    for (const auto& [id, value] : graph.initializers) read.erase(id);
    for (const Node& node : graph.nodes) {
        for (const TensorId id : node.outputs) read.erase(id);
    }
    return {read.begin(), read.end()};
}

std::optional<TensorId> Model::findTensor(std::string_view name) const {
    const auto isIt = [&](TensorId id) { return id != kAbsent && tensors[id].name == name; };
    for (const TensorId id : joined(graph.outputs, graph.inputs)) {
        if (isIt(id)) return id;
    }
    for (const Node& node : graph.nodes) {
        for (const TensorId id : node.outputs) {
            if (isIt(id)) return id;
        }
    }
    for (const auto& [id, value] : graph.initializers) {
        if (isIt(id)) return id;
    }
    return std::nullopt;
}

}  // namespace cv::dnn_cuda
