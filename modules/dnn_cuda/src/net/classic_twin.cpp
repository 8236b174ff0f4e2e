#include "net/classic_twin.hpp"

#if CV_VERSION_MAJOR >= 5

#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "net/stock.hpp"
#include "support/snapshot.hpp"

namespace cv::dnn_cuda {
namespace {

using Names = std::vector<String>;

/// `keep` gives the model, or else the configuration.
dnn::Net withTwin(const dnn::Net& net, const std::function<Snapshot(bool)>& keep, const Names& extraOutputs) {
    if (!usesNewEngine(net)) return net;
    withOpenCvErrors([&] {
        NetOrigin& origin = NetState::of(net).changeOrigin();
        if (origin.isKnown()) return;  // one of OpenCV's readers has called another
        origin.setClassicReader(
            net, [format = net.getModelFormat(), model = keep(true), config = keep(false), extraOutputs] {
                const std::string_view bytes = model.bytes();
                if (format == dnn::DNN_MODEL_TFLITE)
                    return dnn::readNetFromTFLite(bytes.data(), bytes.size(), dnn::ENGINE_CLASSIC);
                return dnn::readNetFromTensorflow(bytes.data(), bytes.size(), config.bytes().data(),
                                                  config.bytes().size(), dnn::ENGINE_CLASSIC, extraOutputs);
            });
    });
    return net;
}

}  // namespace

dnn::Net withTwinOfFiles(const dnn::Net& net, const String& model, const String& config, const Names& extraOutputs) {
    const auto keep = [&](bool isModel) {
        return isModel ? Snapshot::ofFile(model) : config.empty() ? Snapshot("") : Snapshot::ofFile(config);
    };
    return withTwin(net, keep, extraOutputs);
}

dnn::Net withTwinOfBytes(const dnn::Net& net, std::string_view model, std::string_view config,
                         const Names& extraOutputs) {
    return withTwin(net, [&](bool isModel) { return Snapshot(isModel ? model : config); }, extraOutputs);
}

}  // namespace cv::dnn_cuda

using cv::dnn_cuda::callStock;
using cv::dnn_cuda::Names;
using cv::dnn_cuda::overload;

namespace cv::dnn {
CV__DNN_INLINE_NS_BEGIN

Net readNetFromTensorflow(const String& model, const String& config, int engine, const Names& extraOutputs) {
    constexpr auto kOurs = overload<Net(const String&, const String&, int, const Names&)>(&readNetFromTensorflow);
    return dnn_cuda::withTwinOfFiles(callStock<kOurs>(model, config, engine, extraOutputs), model, config,
                                     extraOutputs);
}

Net readNetFromTensorflow(const char* bufferModel, size_t lenModel, const char* bufferConfig, size_t lenConfig,
                          int engine, const Names& extraOutputs) {
    constexpr auto kOurs =
        overload<Net(const char*, size_t, const char*, size_t, int, const Names&)>(&readNetFromTensorflow);
    return dnn_cuda::withTwinOfBytes(
        callStock<kOurs>(bufferModel, lenModel, bufferConfig, lenConfig, engine, extraOutputs), {bufferModel, lenModel},
        {bufferConfig, lenConfig}, extraOutputs);
}

Net readNetFromTensorflow(const std::vector<uchar>& bufferModel, const std::vector<uchar>& bufferConfig, int engine,
                          const Names& extraOutputs) {
    const std::string_view model = dnn_cuda::viewOfBytes(bufferModel);
    const std::string_view config = dnn_cuda::viewOfBytes(bufferConfig);
    return readNetFromTensorflow(model.data(), model.size(), config.data(), config.size(), engine, extraOutputs);
}

Net readNetFromTFLite(const String& model, int engine) {
    return dnn_cuda::withTwinOfFiles(callStock<overload<Net(const String&, int)>(&readNetFromTFLite)>(model, engine),
                                     model, "");
}

Net readNetFromTFLite(const char* bufferModel, size_t lenModel, int engine) {
    constexpr auto kOurs = overload<Net(const char*, size_t, int)>(&readNetFromTFLite);
    return dnn_cuda::withTwinOfBytes(callStock<kOurs>(bufferModel, lenModel, engine), {bufferModel, lenModel}, "");
}

Net readNetFromTFLite(const std::vector<uchar>& bufferModel, int engine) {
    constexpr auto kOurs = overload<Net(const std::vector<uchar>&, int)>(&readNetFromTFLite);
    return dnn_cuda::withTwinOfBytes(callStock<kOurs>(bufferModel, engine), dnn_cuda::viewOfBytes(bufferModel), "");
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn

#else

namespace cv::dnn_cuda {

dnn::Net withTwinOfFiles(const dnn::Net& net, const String&, const String&, const std::vector<String>&) { return net; }
dnn::Net withTwinOfBytes(const dnn::Net& net, std::string_view, std::string_view, const std::vector<String>&) {
    return net;
}

}  // namespace cv::dnn_cuda

#endif
