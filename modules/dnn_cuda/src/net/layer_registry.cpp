#include "net/layer_registry.hpp"

#include <map>
#include <mutex>
#include <string_view>
#include <typeinfo>

#include <opencv2/dnn/layer.hpp>

#include "net/stock.hpp"

namespace cv::dnn_cuda {
namespace {

/// How many constructors hide the first one of each type. A program's may well return one of OpenCV's classes.
class Replacements {
public:
    static Replacements& instance() {
        static auto* const replacements = new Replacements();  // static objects register and unregister layers
        return *replacements;
    }

    int add(const String& type, int change) {
        const std::scoped_lock lock(mutex_);
        int& count = counts_[type];
        return count = std::max(count + change, 0);
    }

private:
    std::mutex mutex_;
    std::map<String, int> counts_;
};

}  // namespace

bool isOpenCvsOwn(const dnn::Layer& instance, const String& type) {
    const std::string_view mangled = typeid(instance).name();
    // It replaces dnn's layer, or stands in for it, with the same meaning.
    if (mangled == "N2cv12dnn_superres12DepthToSpaceE") return true;
    return mangled.starts_with("N2cv3dnn") && Replacements::instance().add(type, 0) == 0;
}

}  // namespace cv::dnn_cuda

namespace cv::dnn {
CV__DNN_INLINE_NS_BEGIN

void LayerFactory::registerLayer(const String& type, Constructor constructor) {
    const bool replaces = isLayerRegistered(type);
    dnn_cuda::callStock<&LayerFactory::registerLayer>(type, constructor);
    if (replaces) dnn_cuda::Replacements::instance().add(type, 1);
}

void LayerFactory::unregisterLayer(const String& type) {
    dnn_cuda::callStock<&LayerFactory::unregisterLayer>(type);
    dnn_cuda::Replacements::instance().add(type, -1);
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
