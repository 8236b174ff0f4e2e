#include "layers/layer_table.hpp"

namespace cv::dnn_cuda {
namespace {

/// Those that have the inputs and the parameters of an operator.
Outputs index(LayerCtx c) {
    OptionalTerms inputs{c.input(0), asIndices(c.input(1))};
    if (c.inputCount() > 2) inputs.emplace_back(c.input(2));
    const std::string reduction(c.choice("reduction", {"none", "add", "mul", "min", "max"}));
    return c.call(
        c.type(), inputs,
        {{"axis", c.integer("axis", 0)}, {"batch_dims", c.integer("batch_dims", 0)}, {"reduction", reduction}});
}

Outputs topK(LayerCtx c) {
    const int axis = c.axis(c.input(0), -1);
    return c.callForAll("TopK", {c.input(0)},
                        {{"axis", axis}, {"k", c.resultShape().at(axis)}, {"largest", c.integer("largest", 1)}});
}

constexpr LayerType kTypes[] = {
    {"Gather", index},  {"GatherElements", index}, {"GatherND", index},
    {"Scatter", index}, {"ScatterND", index},      {"TopK", topK},
};

}  // namespace

LayerFamily indexingLayers() { return {"Indexing", kTypes}; }

}  // namespace cv::dnn_cuda
