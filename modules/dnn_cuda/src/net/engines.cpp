#include "net/engines.hpp"

#include <algorithm>

#include "net/layer_data.hpp"
#include "net/layer_registry.hpp"
#include "net/net_layer.hpp"
#include "net/net_model.hpp"
#include "net/stock.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda {

#if CV_VERSION_MAJOR >= 5

bool usesNewEngine(const dnn::Net& net) { return net.getMainGraph() != nullptr; }

InputName findInput(const dnn::Net& net, const std::string& name) {
    if (!usesNewEngine(net)) return {classicInputNumber(net, name), name};
    const std::vector<dnn::Arg>& inputs = net.getMainGraph()->inputs();
    std::int64_t number =
        std::ranges::find_if(inputs, [&](dnn::Arg input) { return name.empty() || net.argName(input) == name; }) -
        inputs.begin();
    if (number == std::ssize(inputs)) number = parseCount(name).value_or(number);
    return number < std::ssize(inputs) ? InputName{narrow<int>(number), net.argName(inputs[number])} : InputName{};
}

bool adoptUsersLayers(const dnn::Net& net, Model& model) {
    for (const auto& [type, instance] : layersOf(net)) {
        if (isOpenCvsOwn(*instance, type)) continue;
        const auto node = std::ranges::find_if(model.graph.nodes, [&](const Node& candidate) {
            return !instance->outputs.empty() &&
                   std::ranges::contains(candidate.outputs, model.findTensor(net.argName(instance->outputs[0])));
        });
        if (node == model.graph.nodes.end() || node->inputs.size() < instance->inputs.size()) return false;
        node->inputs.resize(instance->inputs.size());
        node->definition = std::make_shared<NetLayer>(instance, narrow<int>(instance->outputs.size()), std::nullopt);
    }
    return true;
}

#else

bool usesNewEngine(const dnn::Net& /*net*/) { return false; }
InputName findInput(const dnn::Net& net, const std::string& name) { return {classicInputNumber(net, name), name}; }
bool adoptUsersLayers(const dnn::Net& /*net*/, Model& /*model*/) { return false; }

#endif

std::vector<TypedLayer> layersOf(const dnn::Net& net) {
    const bool isNew = usesNewEngine(net);
    std::vector<TypedLayer> layers(net.getLayerNames().size());
    for (int i = 0; i < std::ssize(layers); ++i) {
        const Ptr<dnn::Layer> instance = net.getLayer(isNew ? i : i + 1);
        layers[i] = {isNew ? instance->type : layerData(net, i + 1).type, instance};
    }
    return layers;
}

void setOpenCvsFusion(dnn::Net& net, bool fuses) {
    if (!usesNewEngine(net)) callStock<&dnn::Net::enableFusion>(net, fuses);
}

std::vector<String> defaultOutputs(const dnn::Net& net) {
    if (usesNewEngine(net)) return net.getUnconnectedOutLayersNames();
    if (net.empty()) fail("the Net has no layers");
    return {net.getLayerNames().back()};
}

}  // namespace cv::dnn_cuda
