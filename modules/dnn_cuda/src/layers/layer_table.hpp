// OpenCV's layers, lowered with the algebra and operators that ONNX's use. They mean what OpenCV's CPU backend
// computes.
#pragma once

#include "layers/layer_context.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {

/// The parameter of every layer's lowering.
using LayerCtx = const LayerContext&;

struct LayerType {
    std::string_view name;
    /// Its results need only have the right elements in the right order: lowerLayer gives them their shape and type.
    Outputs (*lower)(LayerCtx);
};

struct LayerFamily {
    std::string_view title;
    std::span<const LayerType> types;
};

[[nodiscard]] std::vector<LayerFamily> layerFamilies();

/// Null if it is not supported.
[[nodiscard]] const LayerType* findLayerType(std::string_view name);

/// Of a supported type.
[[nodiscard]] Terms lowerLayer(LayerCtx c);

/// For the layers that treat any number of inputs alike. An output that has no input of its size repeats the first.
template <auto Function>
Outputs forEachInput(LayerCtx c) {
    Terms outputs;
    for (std::size_t i = 0; i < c.results().size(); ++i) {
        const bool hasOwn = i < c.inputCount() && c.input(i).count() == elementCount(c.resultShape(i));
        outputs.push_back(Function(c, c.input(hasOwn ? i : 0)));
    }
    return outputs;
}

// Each family's file defines one of these.
LayerFamily activationLayers();
LayerFamily arithmeticLayers();
LayerFamily detectionLayers();
LayerFamily indexingLayers();
LayerFamily normalizationLayers();
LayerFamily productLayers();
LayerFamily quantizedLayers();
LayerFamily recurrentLayers();
LayerFamily samplingLayers();
LayerFamily shapeLayers();
LayerFamily windowLayers();

}  // namespace cv::dnn_cuda
