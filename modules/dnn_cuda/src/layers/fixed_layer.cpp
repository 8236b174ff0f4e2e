#include "layers/fixed_layer.hpp"

#include <algorithm>

#include "layers/layer_table.hpp"

namespace cv::dnn_cuda {

FixedLayer::FixedLayer(LayerDescription description, std::vector<Signature> signatures)
    : description_(std::move(description)), signatures_(std::move(signatures)) {
    if (findLayerType(description_.type) == nullptr) fail("the layer type '{}' is not supported", description_.type);
}

Terms FixedLayer::lower(const NodeContext& c) const {
    const auto found = std::ranges::find(signatures_, inputTypesOf(c), &Signature::inputs);
    if (found == signatures_.end()) fail("OpenCV can't compute it for inputs of this size");
    return lowerLayer(LayerContext(c, description_, found->results));
}

}  // namespace cv::dnn_cuda
