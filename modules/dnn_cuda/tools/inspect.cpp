#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "graph/profile.hpp"
#include "model_inputs.hpp"
#include "ops/operator_table.hpp"
#include "picture.hpp"

namespace cv::dnn_cuda::tool {
namespace {

void listTensors(std::string_view title, const Model& model, const std::vector<TensorId>& ids) {
    fmt::print("{}\n", title);
    for (const TensorId id : ids) {
        const TensorInfo& info = model.tensors[id];
        std::vector<std::string> extents;
        for (const std::int64_t extent : info.shape.value_or(Shape()))
            extents.push_back(extent == kFreeExtent ? "?" : std::to_string(extent));
        fmt::print("  {}: {} {}\n", info.name, info.type ? nameOf(*info.type) : "any type",
                   info.shape ? fmt::format("[{}]", fmt::join(extents, ", ")) : "of any shape");
    }
}

void countOperators(const Graph& graph, std::map<std::string, int>& counts) {
    for (const Node& node : graph.nodes) {
        ++counts[node.op];
        for (const Graph* inner : node.subgraphs()) countOperators(*inner, counts);
    }
}

}  // namespace

void inspect(const Request& request) {
    const Blueprint blueprint = openBlueprint(request);
    const Model& model = *blueprint.model;
    listTensors("Inputs", model, model.graph.inputs);
    listTensors("Outputs", model, model.graph.outputs);
    if (!blueprint.options.shapes.empty()) fmt::print("Profile\n");
    for (const auto& [name, range] : blueprint.options.shapes) fmt::print("  {}: {}\n", name, toString(range));

    std::map<std::string, int> counts;
    countOperators(model.graph, counts);
    fmt::print("Operators\n");
    for (const auto& [name, count] : counts) fmt::print("  {:>5} {}\n", count, name);

    const std::vector<const Node*> unsupported = unsupportedNodes(model.graph);
    fmt::print("{}\n", unsupported.empty() ? "All operators are supported." : "Unsupported nodes");
    for (const Node* node : unsupported) fmt::print("  {}\n", node->label());
    if (!unsupported.empty()) fail("{} has {} unsupported node(s)", model.source, unsupported.size());
    if (!request.output.empty()) drawPlan(request);
}

}  // namespace cv::dnn_cuda::tool
