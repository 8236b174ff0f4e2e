#include "net/net_origin.hpp"

#include <algorithm>

#include "graph/tensor_names.hpp"
#include "net/describe_layer.hpp"
#include "net/engines.hpp"
#include "net/layer_registry.hpp"
#include "net/mat_bridge.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

/// Programs write to a layer's blobs and fields through no function of ours, so we can only look.
Digest digestOfWeights(const dnn::Net& net) {
    Digester digester;
    for (const TypedLayer& layer : layersOf(net)) {
        digester.add(layer.instance->blobs.size());
        for (const Mat& blob : layer.instance->blobs) digester.add(digestOf(viewOf(blob).bytes()));
    }
    return digester.finish();
}

Digest digestOfAllFields(const dnn::Net& net) {
    Digester digester;
    for (const TypedLayer& layer : layersOf(net)) digester.add(digestOfFields(*layer.instance));
    return digester.finish();
}

bool hasUsersLayers(const dnn::Net& net) {
    return std::ranges::any_of(layersOf(net),
                               [](const TypedLayer& layer) { return !isOpenCvsOwn(*layer.instance, layer.type); });
}

NetOrigin::Translation translateLayers(const dnn::Net& net, const GivenInputs& inputs) {
    return {std::make_shared<const Model>(modelOfLayers(net, inputs)), true};
}

}  // namespace

void NetOrigin::noteRead(const dnn::Net& net) {
    weightsAsRead_ = digestOfWeights(net);
    fieldsAsRead_ = digestOfAllFields(net);
    edited_ = false;
}

void NetOrigin::stopWatchingFields(const dnn::Net& net) {
    if (fieldsAsRead_ && !edited_) edited_ = fieldsAsRead_ != digestOfAllFields(net);
    fieldsAsRead_.reset();
}

void NetOrigin::setOnnx(const dnn::Net& net, Model model, std::exception_ptr cpuError) {
    onnx_ = std::make_shared<const Model>(std::move(model));
    cpuError_ = std::move(cpuError);
    noteRead(net);
}

void NetOrigin::setClassicReader(const dnn::Net& net, std::function<dnn::Net()> read) {
    readClassic_ = std::move(read);
    noteRead(net);
}

void NetOrigin::replaceWeights(const std::string& tensor, int index, const Mat& blob) {
    if (!onnx_ || index != 0) return noteEdit();
    const std::optional<TensorId> output = onnx_->findTensor(nodeNameOf(tensor));
    Model model = *onnx_;
    // Only a convolution that the importer has left alone has a filter that is the file's.
    const auto node = std::ranges::find_if(model.graph.nodes, [&](const Node& candidate) {
        return (candidate.op == "Conv" || candidate.op == "ConvTranspose") && candidate.inputs.size() > 1 &&
               std::ranges::contains(candidate.outputs, output);
    });
    if (node == model.graph.nodes.end()) return noteEdit();
    node->inputs[1] = narrow<TensorId>(model.tensors.size());
    model.tensors.emplace_back();
    model.graph.initializers.emplace_back(node->inputs[1], viewOf(blob).converted(DataType::Float));
    onnx_ = std::make_shared<const Model>(std::move(model));
}

std::variant<NetOrigin::Translation, std::string> NetOrigin::translate(const dnn::Net& net, const GivenInputs& inputs) {
    if (isKnown() && !edited_)
        edited_ = weightsAsRead_ != digestOfWeights(net) || (fieldsAsRead_ && fieldsAsRead_ != digestOfAllFields(net));
    if (onnx_ && !edited_ && unsupportedNodes(onnx_->graph).empty() && (cpuError_ || !hasUsersLayers(net)))
        return Translation{onnx_};
    if (cpuError_) return "a model that OpenCV can't read was changed after reading";
    if (usesNewEngine(net)) return translateNewEngine(net, inputs);
    return translateLayers(net, inputs);
}

std::variant<NetOrigin::Translation, std::string> NetOrigin::translateNewEngine(const dnn::Net& net,
                                                                                const GivenInputs& inputs) const {
    const std::string remedy = "; read it with ENGINE_CLASSIC";
    if (edited_) return "a Net of OpenCV's new engine was changed after reading" + remedy;
    if (onnx_) {
        Model model = *onnx_;
        if (!adoptUsersLayers(net, model)) return "a registered layer matches no node of the model" + remedy;
        if (const auto nodes = unsupportedNodes(model.graph); !nodes.empty())
            return nodes[0]->label() + " is not supported";
        return Translation{std::make_shared<const Model>(std::move(model))};
    }
    const std::optional<dnn::Net> classic = readClassic_ ? std::optional(readClassic_()) : std::nullopt;
    if (!classic || usesNewEngine(*classic)) return "only OpenCV's new engine has read this Net";
    return translateLayers(*classic, inputs);
}

}  // namespace cv::dnn_cuda
