#include "net/interposed/relay.hpp"

#include <mutex>

#include <opencv2/dnn/layer.hpp>

#include "net/net_state.hpp"
#include "net/stock.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr const char* kLayerType = "DnnCudaRelay";
/// Faster R-CNN's second input, which dnn::Model sets where a Net has it.
constexpr const char* kImageInfo = "im_info";

class RelayLayer final : public dnn::Layer {
public:
    bool getMemoryShapes(const std::vector<MatShape>& /*inputs*/, const int /*requiredOutputs*/,
                         std::vector<MatShape>& outputs, std::vector<MatShape>& /*internals*/) const override {
        outputs = {toMatShape({1, 1})};
        return false;
    }

    void forward(InputArrayOfArrays inputs, OutputArrayOfArrays outputs, OutputArrayOfArrays /*internals*/) override {
        outputs.getMatRef(0) = compute(inputs);
    }

    std::function<Mat(InputArrayOfArrays)> compute;
};

bool modelsReachUs() {
    static const bool kReach = [] {
        const dnn::Net net;
        dnn::Model model(net);
        callStock<&dnn::Model::setPreferableTarget>(model, dnn::DNN_TARGET_CPU);
        return NetState::find(net) != nullptr;
    }();
    return kReach;
}

}  // namespace

/// A Net with a layer for each output that a Model may ask for. The first of them runs the real Net.
class Relay {
public:
    Relay(const dnn::Net& real, std::set<String> outputs) {
        static std::once_flag registered;
        std::call_once(
            registered, dnn::LayerFactory::registerLayer, kLayerType,
            +[](dnn::LayerParams&) -> Ptr<dnn::Layer> { return makePtr<RelayLayer>(); });
        for (const String& name : real.getUnconnectedOutLayersNames()) outputs.insert(name);
        names_.assign(outputs.begin(), outputs.end());
        const bool hasImageInfo = findInput(real, kImageInfo).number >= 0;
        net_.setPreferableBackend(dnn::DNN_BACKEND_OPENCV);
        net_.setInputsNames(hasImageInfo ? std::vector<String>{"data", kImageInfo} : std::vector<String>{"data"});
        const String lastType = layersOf(real).back().type;  // DetectionModel goes by it
        for (std::size_t i = 0; i < names_.size(); ++i) {
            dnn::LayerParams parameters;
            const int id = net_.addLayer(names_[i], kLayerType, parameters);
            for (int port = 0; port < (hasImageInfo ? 2 : 1); ++port) net_.connect(0, port, id, port);
            auto& layer = dynamic_cast<RelayLayer&>(*net_.getLayer(id));
            layer.type = lastType;
            layer.compute = [this, i](InputArrayOfArrays inputs) {
                if (i == 0) run(inputs);
                return results_[i];
            };
        }
    }

    /// The real Net owns this, so it is only lent.
    const dnn::Net& standInFor(dnn::Net& real) {
        real_ = &real;
        return net_;
    }

private:
    void run(InputArrayOfArrays inputs) {
        real_->setInput(inputs.getMat(0));
        if (inputs.total() > 1) real_->setInput(inputs.getMat(1), kImageInfo);
        real_->forward(results_, names_);
    }

    dnn::Net net_;
    dnn::Net* real_ = nullptr;
    std::vector<String> names_;
    std::vector<Mat> results_;
};

RelayScope::RelayScope(const dnn::Model& model) : held_(model.getNetwork_()), real_(held_) {
    NetState& state = NetState::of(real_);
    if (!state.wantsCuda() || real_.empty() || modelsReachUs()) return;
    auto& [chosenOutputs, relay] = state.modelUse();
    if (!relay) relay = std::make_shared<Relay>(real_, chosenOutputs);
    relay_ = relay;
    held_ = relay_->standInFor(real_);
}

}  // namespace cv::dnn_cuda
