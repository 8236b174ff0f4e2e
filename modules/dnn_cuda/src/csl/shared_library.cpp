#include "csl/shared_library.hpp"

#include <filesystem>

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "support/fail.hpp"

namespace cv::dnn_cuda::csl {

namespace {

/// NVIDIA's PyPI packages are on no search path, but they lie beside the CUDA runtime that is loaded. They come before
/// the system's, since PyTorch would later be given whichever we had taken.
void* open(const std::string& file) {
    if (void* loaded = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return loaded;
    Dl_info runtime{};
    dladdr(reinterpret_cast<void*>(&cudaRuntimeGetVersion), &runtime);
    const auto home = std::filesystem::path(runtime.dli_fname != nullptr ? runtime.dli_fname : "").parent_path();
    if (home.parent_path().parent_path().filename() == "nvidia") {
        for (const char* folder : {".", "../../cudnn/lib"}) {
            if (void* found = dlopen((home / folder / file).c_str(), RTLD_LAZY)) return found;
        }
    }
    return dlopen(file.c_str(), RTLD_LAZY);
}

}  // namespace

SharedLibrary::SharedLibrary(std::string file) : file_(std::move(file)), handle_(open(file_)) {
    if (handle_ == nullptr) fail("can't load {}: {}", file_, dlerror());
}

void* SharedLibrary::findSymbol(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) fail("{} has no {}: it is too old", file_, name);
    return symbol;
}

}  // namespace cv::dnn_cuda::csl
