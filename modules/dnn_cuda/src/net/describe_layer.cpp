#include "net/describe_layer.hpp"

#include <opencv2/dnn/all_layers.hpp>

#include "net/mat_bridge.hpp"

namespace cv::dnn_cuda {
namespace {

template <class T>
std::vector<T> elementsOf(const dnn::DictValue& value) {
    std::vector<T> elements(value.size());
    for (int i = 0; i < value.size(); ++i) elements[i] = value.get<T>(i);
    return elements;
}

class Parameters {
public:
    explicit Parameters(LayerDescription& layer) : layer_(layer) {}

    Parameters& set(const char* name, double value) { return set(name, std::vector{value}); }
    Parameters& set(const char* name, const String& value) {
        layer_.parameters[name] = std::vector{value};
        return *this;
    }
    template <class T>
    Parameters& set(const char* name, const std::vector<T>& values) {
        layer_.parameters[name] = std::vector<double>(values.begin(), values.end());
        return *this;
    }
    Parameters& flag(const char* name, bool value) { return set(name, value ? 1 : 0); }

    template <class Layer>
    Parameters& setWindow(const Layer& layer) {
        return set("stride", layer.strides)
            .set("pads_begin", layer.pads_begin)
            .set("pads_end", layer.pads_end)
            .set("pad_mode", layer.padMode);
    }

private:
    LayerDescription& layer_;
};

/// They also hold a window that OpenCV has read from its many spellings.
void readPublicFields(const dnn::Layer* layer, Parameters to) {
    if (const auto* l = dynamic_cast<const dnn::BaseConvolutionLayer*>(layer))
        to.setWindow(*l).set("dilation", l->dilations);
    if (const auto* l = dynamic_cast<const dnn::PoolingLayer*>(layer)) {
        to.setWindow(*l).set("dilation", 1).set("kernel_size", l->kernel_size).set("global_axes", l->isGlobalPooling);
        to.flag("ave_pool_padded_area", l->avePoolPaddedArea).set("spatial_scale", l->spatialScale);
    }
    if (const auto* l = dynamic_cast<const dnn::RegionLayer*>(layer)) to.set("nms_threshold", l->nmsThreshold);
    if (const auto* l = dynamic_cast<const dnn::ScaleLayer*>(layer))
        to.flag("bias_term", l->hasBias).set("axis", l->axis).set("mode", l->mode);
    if (const auto* l = dynamic_cast<const dnn::SoftmaxLayer*>(layer)) to.flag("log_softmax", l->logSoftMax);
    if (const auto* l = dynamic_cast<const dnn::InnerProductLayer*>(layer)) to.set("axis", l->axis);
    if (const auto* l = dynamic_cast<const dnn::ShuffleChannelLayer*>(layer)) to.set("group", l->group);
    if (const auto* l = dynamic_cast<const dnn::NormalizeBBoxLayer*>(layer))
        to.set("p", l->pnorm).set("eps", l->epsilon);
    if (const auto* l = dynamic_cast<const dnn::ConcatLayer*>(layer))
        to.set("axis", l->axis).flag("padding", l->padding).set("padding_value", l->paddingValue);
    if (const auto* l = dynamic_cast<const dnn::MVNLayer*>(layer))
        to.set("eps", l->eps).flag("normalize_variance", l->normVariance).flag("across_channels", l->acrossChannels);
    if (const auto* l = dynamic_cast<const dnn::LRNLayer*>(layer))
        to.set("local_size", l->size)
            .set("alpha", l->alpha)
            .set("beta", l->beta)
            .set("bias", l->bias)
            .flag("norm_by_size", l->normBySize);
}

/// The lowerings follow OpenCV 4.13.
void evenOutVersions(const LayerData& data, Parameters to) {
    constexpr int kVersion = 100 * CV_VERSION_MAJOR + CV_VERSION_MINOR;
    const bool hasAxis = data.params.has("axis");
    if (kVersion < 409 && !hasAxis && toLowerCase(data.type) == "softmax") to.set("axis", 1);
    if (kVersion < 409 && !hasAxis && data.type == "LayerNormalization") to.set("axis", 0);
    if (kVersion >= 500 && data.type.starts_with("Normalize") && !data.params.has("start_axis") &&
        !data.params.has("across_spatial"))
        to.set("start_axis", data.params.get("axis", -1)).set("end_axis", data.params.get("axis", -1));
}

}  // namespace

Digest digestOfFields(const dnn::Layer& instance) {
    LayerDescription layer;
    readPublicFields(&instance, Parameters(layer));
    Digester digester;
    for (const auto& [name, value] : layer.parameters)
        std::visit([&](const auto& elements) { digester.add(elements); }, value);
    return digester.finish();
}

LayerDescription describeLayer(const LayerData& data, const dnn::Layer& instance) {
    LayerDescription layer{data.type};
    for (const auto& [name, value] : data.params)
        layer.parameters[name] =
            value.isString() ? LayerDescription::Parameter(elementsOf<String>(value)) : elementsOf<double>(value);
    readPublicFields(&instance, Parameters(layer));
    evenOutVersions(data, Parameters(layer));
    for (const Mat& blob : instance.blobs) {
        const Tensor view = viewOf(blob);
        layer.blobs.emplace_back(view.converted(view.type));
    }
    return layer;
}

}  // namespace cv::dnn_cuda
