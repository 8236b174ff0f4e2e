#include "net/net_model.hpp"

#include "layers/layer_table.hpp"
#include "net/describe_layer.hpp"
#include "net/layer_registry.hpp"
#include "net/net_layer.hpp"

namespace cv::dnn_cuda {
namespace {

class LayerReader {
public:
    explicit LayerReader(const dnn::Net& net) : net_(net), outputs_(1 + net.getLayerNames().size()) {}

    Model read(const GivenInputs& inputs) && {
        for (const auto& [number, input] : inputs) addInput(number, input);
        for (int id = 1; id < std::ssize(outputs_); ++id) addLayer(id);
        return std::move(model_);
    }

private:
    TensorId addTensor(TensorInfo info, const TensorType& type) {
        model_.tensors.push_back(std::move(info));
        types_.push_back(type);
        return narrow<TensorId>(types_.size() - 1);
    }

    /// OpenCV 4 computes in floats alone. OpenCV 5 keeps a blob's type, but weights need floats, and bytes are then
    /// pixels.
    [[nodiscard]] bool becomesFloat(DataType type) const {
        if (CV_VERSION_MAJOR < 5) return true;
        for (int id = 1; (isFloat(type) || type == DataType::UInt8) && id < std::ssize(outputs_); ++id) {
            if (std::ranges::contains(layerData(net_, id).params.blobs, CV_32F, &Mat::depth)) return true;
        }
        return false;
    }

    void addInput(int number, const GivenInput& input) {
        TensorInfo info{input.name};
        if (becomesFloat(input.type.type)) info.type = DataType::Float;
        const TensorId id = addTensor(info, {info.type.value_or(input.type.type), input.type.shape});
        while (std::ssize(model_.graph.inputs) < number) model_.graph.inputs.push_back(addTensor({}, {}));
        model_.graph.inputs.push_back(id);
        const int port = classicInputNumber(net_, input.name);
        if (port < 0) return;
        if (std::ssize(outputs_[0]) <= port) outputs_[0].resize(port + 1, kAbsent);
        outputs_[0][port] = id;
    }

    [[nodiscard]] TensorId tensorAt(const LayerData::Port& port) const {
        if (port.layer == LayerData::kUnconnected) fail("one of its inputs is not connected");
        const std::vector<TensorId>& all = outputs_.at(port.layer);
        if (port.index < std::ssize(all) && all[port.index] != kAbsent) return all[port.index];
        if (port.layer == 0) fail("the Net's input {} has not been set", port.index);
        fail("the layer '{}' has no output {}", layerData(net_, port.layer).name, port.index);
    }

    /// The layer that computes this one's result. Like OpenCV 4, we don't round probabilities that end up as floats.
    [[nodiscard]] const LayerData& computing(int id) const {
        const LayerData& data = layerData(net_, id);
        if (CV_VERSION_MAJOR >= 5 || data.type != "Dequantize" || data.inputs.empty() || data.inputs[0].layer <= 0)
            return data;
        const LayerData& source = layerData(net_, data.inputs[0].layer);
        const bool isSoftmax = source.type == "SoftmaxInt8" || source.type == "SoftMaxInt8";
        return isSoftmax && isOpenCvsOwn(*net_.getLayer(source.id), source.type) ? source : data;
    }

    void addLayer(int id) {
        const LayerData& own = layerData(net_, id);
        const LayerData& data = computing(id);
        const Ptr<dnn::Layer> instance = net_.getLayer(data.id);
        const bool isKnown = findLayerType(data.type) != nullptr && isOpenCvsOwn(*instance, data.type) &&
                             (data.type != kNoiseType || data.params.has("seed"));
        const auto layer =
            std::make_shared<NetLayer>(instance, narrow<int>(data.requiredOutputs.size()),
                                       isKnown ? std::optional(describeLayer(data, *instance)) : std::nullopt,
                                       own.depth == CV_8S ? DataType::Int8 : DataType::Float);
        Node node{.op = data.type, .name = own.name, .definition = layer};
        const std::vector<TensorType> results =
            withContext([&] { return node.label(); },
                        [&] {
                            // OpenCV's layers would read past the end of no inputs.
                            if (isKnown && data.inputs.empty() && data.type != "Const") fail("it has no input");
                            std::vector<TensorType> inputs;
                            inputs.reserve(data.inputs.size());
                            for (const LayerData::Port& port : data.inputs)
                                inputs.push_back(types_[node.inputs.emplace_back(tensorAt(port))]);
                            return layer->resultsFor(inputs);
                        });
        for (const TensorType& result : results) node.outputs.push_back(addTensor({own.name}, result));
        if (own.requiredOutputs.empty() && !results.empty()) model_.graph.outputs.push_back(node.outputs[0]);
        outputs_[id] = node.outputs;
        model_.graph.nodes.push_back(std::move(node));
    }

    const dnn::Net& net_;
    Model model_{.source = "the Net"};
    std::vector<TensorType> types_;
    std::vector<std::vector<TensorId>> outputs_;  ///< by layer and port
};

}  // namespace

Model modelOfLayers(const dnn::Net& net, const GivenInputs& inputs) { return LayerReader(net).read(inputs); }

int classicInputNumber(const dnn::Net& net, const std::string& name) {
    return name.empty() ? 0 : net.getLayer(dnn::Net::LayerId(0))->outputNameToIndex(name);
}

}  // namespace cv::dnn_cuda
