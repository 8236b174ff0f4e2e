#include "layers/fixed_layer.hpp"

#include <algorithm>

#include "layers/layer_table.hpp"

namespace cv::dnn_cuda {

FixedLayer::FixedLayer(LayerDescription description, std::vector<Signature> signatures)
    : description_(std::move(description)), signatures_(std::move(signatures)) {
    if (findLayerType(description_.type) == nullptr) fail("the layer type '{}' is not supported", description_.type);
}

Terms FixedLayer::lower(const NodeContext& c) const try {
    const auto found = std::ranges::find(signatures_, inputTypesOf(c), &Signature::inputs);
    if (found == signatures_.end()) fail("OpenCV can't compute it for inputs of this size");
    return lowerLayer(LayerContext(c, description_, found->results));
} catch (const std::out_of_range&) {
    fail("its parameters and results don't suit each other");  // OpenCV saw to that, but not for a file
}

}  // namespace cv::dnn_cuda
