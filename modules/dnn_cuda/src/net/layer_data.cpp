#include "net/layer_data.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace cv::dnn_cuda {

/// Net::Impl::getLayerData(int) const, which OpenCV exports but does not declare.
LayerData& getLayerData(const void* impl,
                        int id) asm("_ZNK2cv3dnn14" CVAUX_STR(CV__DNN_INLINE_NS) "3Net4Impl12getLayerDataEi");

namespace {

LayerData& uncheckedData(const dnn::Net& net, int id) {
    static_assert(sizeof(dnn::Net) == sizeof(Ptr<char>), "a Net is its pointer to Net::Impl");
    return getLayerData(reinterpret_cast<const Ptr<char>&>(net).get(), id);
}

void require(bool agrees) {
    if (!agrees) fail("this build of OpenCV " CV_VERSION " stores its layers in a way that dnn_cuda does not know");
}

}  // namespace

LayerData& inputLayerData(const dnn::Net& net) {
    LayerData& data = uncheckedData(net, 0);
    require(data.id == 0 && data.inputs.empty());
    return data;
}

const LayerData& layerData(const dnn::Net& net, int id) {
    const LayerData& data = uncheckedData(net, id);
    require(data.id == id && net.getLayerId(data.name) == id);
    const bool hasGap = std::ranges::contains(data.inputs, LayerData::kUnconnected, &LayerData::Port::layer);
    require(hasGap || net.getLayerInputs(id).size() == data.inputs.size());
    return data;
}

}  // namespace cv::dnn_cuda
