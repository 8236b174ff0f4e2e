#include "net/read_onnx.hpp"

#include <mutex>

#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr const char* kCudaAlone = "OpenCV can't read this model, so this Net runs on CUDA alone";
constexpr const char* kMissingType = "DnnCudaMissing";

/// Only OpenCV's own code gets to run it, as Net::quantize does, and must not take the input for the result.
class MissingLayer : public dnn::Layer {
public:
    using Layer::Layer;

    static Ptr<Layer> create(dnn::LayerParams& parameters) { return makePtr<MissingLayer>(parameters); }

    void forward(InputArrayOfArrays, OutputArrayOfArrays, OutputArrayOfArrays) override {
        CV_Error(cv::Error::StsNotImplemented, kCudaAlone);
    }
};

/// For a model that OpenCV rejects: a Net that has its inputs and the names of its outputs, and nothing between them.
dnn::Net standInFor(const Model& model) {
    static std::once_flag registered;
    std::call_once(registered, [] { dnn::LayerFactory::registerLayer(kMissingType, MissingLayer::create); });
    dnn::Net net;
    std::vector<String> inputs;
    inputs.reserve(model.graph.inputs.size());
    for (const TensorId id : model.graph.inputs) inputs.push_back(model.tensors[id].name);
    net.setInputsNames(inputs);
    for (const TensorId id : model.graph.inputs) {
        // dnn::Model takes its input size from here.
        Shape shape = model.tensors[id].shape.value_or(Shape());
        if (shape.size() != 4) continue;
        shape[0] = 1;
        if (std::ranges::min(shape) > 0) net.setInputShape(model.tensors[id].name, toMatShape(shape));
    }
    for (const TensorId id : model.graph.outputs) {
        const String& name = model.tensors[id].name;
        if (net.getLayerId(name) >= 0) continue;
        dnn::LayerParams parameters;
        const int layer = net.addLayer(name, kMissingType, parameters);
        net.connect(0, 0, layer, 0);
        net.registerOutput(name, layer, 0);
    }
    return net;
}

}  // namespace

dnn::Net readOnnx(const std::function<onnx::Source()>& open, const std::function<dnn::Net()>& stock) {
    return withOpenCvErrors([&] {
        const onnx::Source source = open();
        std::optional<Model> model;
        std::string importError;
        try {
            model = onnx::importModel(source);
        } catch (const Refusal&) {
            throw;  // OpenCV's importer trusts what a file says of its sizes
        } catch (const Error& error) {
            importError = error.what();
        }

        dnn::Net net;
        std::exception_ptr cpuError;
        try {
            // It would take the weights for empty, and then crash or compute nonsense.
            if (CV_VERSION_MAJOR < 5 && source.hasExternalData())
                CV_Error(cv::Error::StsNotImplemented,
                         "OpenCV can't read ONNX's external data, so this Net runs on CUDA alone");
            net = stock();
            if (net.empty()) CV_Error(cv::Error::StsError, kCudaAlone);
        } catch (const std::exception&) {
            if (!model) throw Error(importError);
            requireSupported(*model);
            cpuError = std::current_exception();
            net = standInFor(*model);
        }
        if (model) NetState::of(net).changeOrigin().setOnnx(net, *std::move(model), cpuError);
        return net;
    });
}

}  // namespace cv::dnn_cuda
