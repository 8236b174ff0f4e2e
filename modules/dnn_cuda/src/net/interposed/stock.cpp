#include "net/stock.hpp"

#include <dlfcn.h>

#include "support/log.hpp"

namespace cv::dnn_cuda {
namespace {

Dl_info describe(const void* address) {
    Dl_info info{};
    dladdr(address, &info);
    return info;
}

/// It runs before OpenCV's initialisers (-z initfirst), since those of two versions abort in a protobuf that they
/// share.
[[gnu::constructor]] void checkInstallation() {
    if (getVersionMajor() != CV_VERSION_MAJOR || getVersionMinor() != CV_VERSION_MINOR) {
        logLine(fmt::format("this library was built for OpenCV {}, but the program uses {}; build it again", CV_VERSION,
                            getVersionString()));
        std::_Exit(EXIT_FAILURE);
    }
    const Dl_info self = describe(addressOf(&checkInstallation));
    const char* entryPoint = describe(addressOf(&dnn::Net::setPreferableBackend)).dli_sname;
    const void* first = entryPoint != nullptr ? dlsym(RTLD_DEFAULT, entryPoint) : nullptr;
    if (first != nullptr && describe(first).dli_fbase != self.dli_fbase) {
        warn(fmt::format("{0} was loaded after OpenCV, so no Net will reach it; link it first, or set LD_PRELOAD={0}",
                         self.dli_fname));
    }
}

}  // namespace

void* findStockDefinition(const void* ours) {
    const char* name = describe(ours).dli_sname;
    void* stock = name != nullptr ? dlsym(RTLD_NEXT, name) : nullptr;
    if (stock == nullptr) CV_Error(cv::Error::StsError, "dnn_cuda needs the shared libraries of OpenCV " CV_VERSION);
    return stock;
}

}  // namespace cv::dnn_cuda
