#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "net/stock.hpp"

// The methods that change a Net, after which the model that it was read from no longer describes it.
using cv::dnn_cuda::overload;

namespace cv::dnn {
namespace {

void noteEdit(const Net& net) {
    if (auto* state = dnn_cuda::NetState::find(net)) state->changeOrigin().noteEdit();
}

/// One that OpenCV refuses changes nothing.
template <auto Method, class... Arguments>
auto edit(Net& net, Arguments&&... arguments) {
    if constexpr (std::is_void_v<std::invoke_result_t<decltype(Method), Net&, Arguments...>>) {
        dnn_cuda::callStock<Method>(net, std::forward<Arguments>(arguments)...);
        noteEdit(net);
    } else {
        const auto result = dnn_cuda::callStock<Method>(net, std::forward<Arguments>(arguments)...);
        noteEdit(net);
        return result;
    }
}

using AddLayer = int(const String&, const String&, LayerParams&);
using AddTypedLayer = int(const String&, const String&, const int&, LayerParams&);

}  // namespace

CV__DNN_INLINE_NS_BEGIN

int Net::addLayer(const String& name, const String& type, LayerParams& params) {
    return edit<overload<AddLayer>(&Net::addLayer)>(*this, name, type, params);
}

int Net::addLayer(const String& name, const String& type, const int& dtype, LayerParams& params) {
    return edit<overload<AddTypedLayer>(&Net::addLayer)>(*this, name, type, dtype, params);
}

int Net::addLayerToPrev(const String& name, const String& type, LayerParams& params) {
    return edit<overload<AddLayer>(&Net::addLayerToPrev)>(*this, name, type, params);
}

int Net::addLayerToPrev(const String& name, const String& type, const int& dtype, LayerParams& params) {
    return edit<overload<AddTypedLayer>(&Net::addLayerToPrev)>(*this, name, type, dtype, params);
}

void Net::connect(String outPin, String inpPin) {
    edit<overload<void(String, String)>(&Net::connect)>(*this, std::move(outPin), std::move(inpPin));
}

void Net::connect(int outLayerId, int outNum, int inpLayerId, int inpNum) {
    edit<overload<void(int, int, int, int)>(&Net::connect)>(*this, outLayerId, outNum, inpLayerId, inpNum);
}

int Net::registerOutput(const std::string& outputName, int layerId, int outputPort) {
    return edit<&Net::registerOutput>(*this, outputName, layerId, outputPort);
}

void Net::setInputsNames(const std::vector<String>& inputBlobNames) {
    edit<&Net::setInputsNames>(*this, inputBlobNames);
}

void Net::setParam(int layer, int numParam, const Mat& blob) {
    edit<overload<void(int, int, const Mat&)>(&Net::setParam)>(*this, layer, numParam, blob);
}

#if CV_VERSION_MAJOR >= 5
void Net::setParam(const String& layerName, int numParam, const Mat& blob) {
    constexpr auto kOurs = overload<void(const String&, int, const Mat&)>(&Net::setParam);
    if (!dnn_cuda::usesNewEngine(*this)) return edit<kOurs>(*this, layerName, numParam, blob);
    dnn_cuda::callStock<kOurs>(*this, layerName, numParam, blob);
    dnn_cuda::withOpenCvErrors(
        [&] { dnn_cuda::NetState::of(*this).changeOrigin().replaceWeights(layerName, numParam, blob); });
}

// It makes attention remember earlier forwards, which the model does not say.
void Net::enableKVCache() { edit<&Net::enableKVCache>(*this); }
#endif

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
