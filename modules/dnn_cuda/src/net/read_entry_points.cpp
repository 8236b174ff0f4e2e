// The functions that read ONNX. A Net of the classic engine from any other format says all there is to know itself.
#include <filesystem>

#include "net/classic_twin.hpp"
#include "net/read_onnx.hpp"
#include "net/stock.hpp"

// OpenCV 5 gives each a last parameter, which chooses its engine.
#if CV_VERSION_MAJOR >= 5
#define ENGINE_PARAMETER , int engine
#define ENGINE_ARGUMENT , engine
#else
#define ENGINE_PARAMETER
#define ENGINE_ARGUMENT
#endif

using cv::dnn_cuda::callStock;
using cv::dnn_cuda::overload;
using cv::dnn_cuda::onnx::Source;

namespace cv::dnn {
namespace {

using Bytes = std::vector<uchar>;

String extensionOf(const String& path) { return toLowerCase(std::filesystem::path(path).extension().string()); }

}  // namespace

CV__DNN_INLINE_NS_BEGIN

Net readNetFromONNX(const String& onnxFile ENGINE_PARAMETER) {
    constexpr auto kOurs = overload<Net(const String& ENGINE_PARAMETER)>(&readNetFromONNX);
    return dnn_cuda::readOnnx([&] { return Source::ofFile(onnxFile); },
                              [&] { return callStock<kOurs>(onnxFile ENGINE_ARGUMENT); });
}

Net readNetFromONNX(const char* buffer, size_t sizeBuffer ENGINE_PARAMETER) {
    constexpr auto kOurs = overload<Net(const char*, size_t ENGINE_PARAMETER)>(&readNetFromONNX);
    return dnn_cuda::readOnnx([&] { return Source::ofBytes({buffer, sizeBuffer}); },
                              [&] { return callStock<kOurs>(buffer, sizeBuffer ENGINE_ARGUMENT); });
}

Net readNetFromONNX(const Bytes& buffer ENGINE_PARAMETER) {
    return readNetFromONNX(reinterpret_cast<const char*>(buffer.data()), buffer.size() ENGINE_ARGUMENT);
}

Net readNet(const String& model, const String& config, const String& framework ENGINE_PARAMETER) {
    if (framework.empty() ? extensionOf(model) == ".onnx" : toLowerCase(framework) == "onnx")
        return readNetFromONNX(model ENGINE_ARGUMENT);
    constexpr auto kOurs = overload<Net(const String&, const String&, const String& ENGINE_PARAMETER)>(&readNet);
    const Net net = callStock<kOurs>(model, config, framework ENGINE_ARGUMENT);
    const bool swapped = extensionOf(model) == ".pbtxt" || extensionOf(config) == ".pb";
    return dnn_cuda::withTwinOfFiles(net, swapped ? config : model, swapped ? model : config);
}

Net readNet(const String& framework, const Bytes& bufferModel, const Bytes& bufferConfig ENGINE_PARAMETER) {
    if (toLowerCase(framework) == "onnx") return readNetFromONNX(bufferModel ENGINE_ARGUMENT);
    constexpr auto kOurs = overload<Net(const String&, const Bytes&, const Bytes& ENGINE_PARAMETER)>(&readNet);
    return dnn_cuda::withTwinOfBytes(callStock<kOurs>(framework, bufferModel, bufferConfig ENGINE_ARGUMENT),
                                     dnn_cuda::viewOfBytes(bufferModel), dnn_cuda::viewOfBytes(bufferConfig));
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
