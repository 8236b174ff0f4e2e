#include "csl/shared_library.hpp"

#include <dlfcn.h>

#include "support/fail.hpp"

namespace cv::dnn_cuda::csl {

SharedLibrary::SharedLibrary(std::string file) : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_LAZY)) {
    if (handle_ == nullptr) fail("can't load {}: {}", file_, dlerror());
}

void* SharedLibrary::findSymbol(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) fail("{} has no {}: it is too old", file_, name);
    return symbol;
}

}  // namespace cv::dnn_cuda::csl
