#include <filesystem>

#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "net/stock.hpp"
#include "onnx/import.hpp"
#include "ops/operator_table.hpp"

// An ONNX model is read by both importers: OpenCV's makes the Net, and ours the model that runs on CUDA.
using cv::dnn_cuda::callStock;
using cv::dnn_cuda::NetState;
using cv::dnn_cuda::overload;

namespace cv::dnn {
namespace {

using Bytes = std::vector<uchar>;

/// For a model that OpenCV rejects: a Net that has the names of its inputs and outputs, and nothing between them.
Net standInFor(const dnn_cuda::Model& model) {
    Net net;
    std::vector<String> inputs;
    inputs.reserve(model.graph.inputs.size());
    for (const dnn_cuda::TensorId id : model.graph.inputs) inputs.push_back(model.tensors[id].name);
    net.setInputsNames(inputs);
    for (const dnn_cuda::TensorId id : model.graph.outputs) {
        const String& name = model.tensors[id].name;
        if (net.getLayerId(name) >= 0) continue;
        LayerParams parameters;
        const int layer = net.addLayer(name, "Identity", parameters);
        net.connect(0, 0, layer, 0);
        net.registerOutput(name, layer, 0);
    }
    return net;
}

Net readOnnx(const std::function<dnn_cuda::onnx::Source()>& open, const std::function<Net()>& stock) {
    return dnn_cuda::withOpenCvErrors([&] {
        const dnn_cuda::onnx::Source source = open();
        std::optional<dnn_cuda::Model> model;
        std::string importError;
        try {
            model = dnn_cuda::onnx::importModel(source);
        } catch (const dnn_cuda::Error& error) {
            importError = error.what();
        }
        Net net;
        std::exception_ptr cpuError;
        try {
            // It would take the weights for empty, and then crash or compute nonsense.
            if (source.hasExternalData())
                CV_Error(Error::StsNotImplemented,
                         "OpenCV can't read ONNX's external data, so this Net runs on CUDA alone");
            net = stock();
        } catch (const std::exception&) {
            if (!model) throw dnn_cuda::Error(importError);
            dnn_cuda::requireSupported(*model);
            cpuError = std::current_exception();
            net = standInFor(*model);
        }
        if (model) {
            NetState::of(net).setModel(net, *std::move(model), cpuError);
        } else if (net.empty()) {
            throw dnn_cuda::Error(importError);
        } else {
            NetState::of(net).setImportError(importError);
        }
        return net;
    });
}

bool hasOnnxExtension(const String& path) {
    return toLowerCase(std::filesystem::path(path).extension().string()) == ".onnx";
}

}  // namespace

CV__DNN_INLINE_NS_BEGIN

Net readNetFromONNX(const String& onnxFile) {
    return readOnnx([&] { return dnn_cuda::onnx::Source::ofFile(onnxFile); },
                    [&] { return callStock<overload<Net(const String&)>(&readNetFromONNX)>(onnxFile); });
}

Net readNetFromONNX(const char* buffer, size_t sizeBuffer) {
    return readOnnx(
        [&] { return dnn_cuda::onnx::Source::ofBytes({buffer, sizeBuffer}); },
        [&] { return callStock<overload<Net(const char*, size_t)>(&readNetFromONNX)>(buffer, sizeBuffer); });
}

Net readNetFromONNX(const Bytes& buffer) {
    return readNetFromONNX(reinterpret_cast<const char*>(buffer.data()), buffer.size());
}

Net readNet(const String& model, const String& config, const String& framework) {
    if (framework.empty() ? hasOnnxExtension(model) : toLowerCase(framework) == "onnx") return readNetFromONNX(model);
    return callStock<overload<Net(const String&, const String&, const String&)>(&readNet)>(model, config, framework);
}

Net readNet(const String& framework, const Bytes& bufferModel, const Bytes& bufferConfig) {
    if (toLowerCase(framework) == "onnx") return readNetFromONNX(bufferModel);
    return callStock<overload<Net(const String&, const Bytes&, const Bytes&)>(&readNet)>(framework, bufferModel,
                                                                                         bufferConfig);
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
