#include "layers/layer_table.hpp"

#include <algorithm>

namespace cv::dnn_cuda {

std::vector<LayerFamily> layerFamilies() {
    return {windowLayers(),        productLayers(),   activationLayers(), arithmeticLayers(),
            normalizationLayers(), shapeLayers(),     indexingLayers(),   samplingLayers(),
            recurrentLayers(),     detectionLayers(), quantizedLayers()};
}

const LayerType* findLayerType(std::string_view name) {
    for (const LayerFamily& family : layerFamilies()) {
        const auto found = std::ranges::find(family.types, name, &LayerType::name);
        if (found != family.types.end()) return &*found;
    }
    // Those that only move elements have a second name for when these are bytes.
    constexpr std::string_view kOnBytes = "Int8";
    if (!name.ends_with(kOnBytes)) return nullptr;
    name.remove_suffix(kOnBytes.size());
    const bool moves = name == "Blank" || name == "Dropout" || name == "Identity" || name == "Silence" ||
                       std::ranges::contains(shapeLayers().types, name, &LayerType::name);
    return moves ? findLayerType(name == "Blank" ? "Identity" : name) : nullptr;
}

Terms lowerLayer(LayerCtx c) {
    Terms outputs = findLayerType(c.type())->lower(c).terms;
    outputs.resize(std::min(outputs.size(), c.results().size()));
    for (std::size_t i = 0; i < outputs.size(); ++i)
        outputs[i] = reshape(cast(outputs[i], c.results()[i].type), c.resultShape(i));
    return outputs;
}

}  // namespace cv::dnn_cuda
