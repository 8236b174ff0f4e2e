#include "opencv2/dnn_cuda/csl/nvrtc.hpp"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include <dlfcn.h>
#include <nvrtc.h>

#include "csl/shared_library.hpp"
#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "support/arithmetic.hpp"
#include "support/digest.hpp"

namespace cv::dnn_cuda::csl {
namespace {

using csl::check;

void check(nvrtcResult status, std::source_location where = std::source_location::current()) {
    if (status != NVRTC_SUCCESS) throw CudaError("NVRTC", status, nvrtcGetErrorString(status), where);
}

nvrtcResult destroyProgram(nvrtcProgram program) { return nvrtcDestroyProgram(&program); }

template <class GetSize, class Get>
std::string productOf(nvrtcProgram program, GetSize getSize, Get get) {
    std::size_t size = 0;
    check(getSize(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
}

std::string version() {
    int major = 0;
    int minor = 0;
    check(nvrtcVersion(&major, &minor));
    return fmt::format("{}.{}", major, minor);
}

/// NVRTC opens this library by its bare name, and so misses it where its own folder is on no search path, as with pip.
void loadBuiltins() {
    Dl_info nvrtc{};
    if (dladdr(reinterpret_cast<void*>(&nvrtcVersion), &nvrtc) == 0) fail("can't tell where NVRTC was loaded from");
    const SharedLibrary staysLoaded(
        std::filesystem::path(nvrtc.dli_fname).replace_filename("libnvrtc-builtins.so." + version()));
}

/// The newest architecture that NVRTC knows, up to `wanted`.
int knownArchitecture(int wanted) {
    int count = 0;
    check(nvrtcGetNumSupportedArchs(&count));
    std::vector<int> known(count);
    check(nvrtcGetSupportedArchs(known.data()));
    std::erase_if(known, [&](int architecture) { return architecture > wanted; });
    if (known.empty()) fail("NVRTC can't compile for sm_{}", wanted);
    return std::ranges::max(known);
}

}  // namespace

Compiler::Compiler(int architecture, int deviceArchitecture, std::span<const Header> headers, DiskCache cache)
    : headers_(headers), cache_(std::move(cache)), machineCode_(knownArchitecture(architecture) == deviceArchitecture) {
    const bool hopper = machineCode_ && deviceArchitecture == 90;  // its warpgroup instructions are its own
    options_ = {fmt::format("--gpu-architecture={}_{}{}", machineCode_ ? "sm" : "compute",
                            knownArchitecture(architecture), hopper ? "a" : ""),
                "--std=c++20", "--device-as-default-execution-space", "--minimal"};
    if (CUDART_VERSION >= 12090) options_.emplace_back("--no-cache");  // earlier ones have no cache of their own
    Digester digester;
    digester.add(version(), options_);
    for (const Header& header : headers) digester.add(digestOf(header.name), digestOf(header.text));
    fingerprint_ = digester.finish().hex();
}

std::string Compiler::compile(const std::string& source) const {
    const std::string key = fingerprint_ + source;
    if (auto cached = cache_.load(key)) return *std::move(cached);
    std::string image = runNvrtc(source);
    cache_.store(key, image);
    return image;
}

std::string Compiler::runNvrtc(const std::string& source) const {
    static std::once_flag once;
    std::call_once(once, loadBuiltins);
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const Header& header : headers_) {
        names.push_back(header.name);
        texts.push_back(header.text);
    }
    nvrtcProgram program = nullptr;
    check(nvrtcCreateProgram(&program, source.c_str(), "kernel.cu", narrow<int>(names.size()), texts.data(),
                             names.data()));
    const Unique<nvrtcProgram, destroyProgram> owner(program);

    std::vector<const char*> options(options_.size());
    std::ranges::transform(options_, options.begin(), &std::string::c_str);
    const nvrtcResult status = nvrtcCompileProgram(program, narrow<int>(options.size()), options.data());
    if (status != NVRTC_SUCCESS) {
        const std::string log = productOf(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
        throw CudaError("NVRTC", status, log.substr(0, log.find('\0')), std::source_location::current());
    }
    return machineCode_ ? productOf(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                        : productOf(program, nvrtcGetPTXSize, nvrtcGetPTX);
}

Module::Module(std::string image) : image_(std::make_unique<const std::string>(std::move(image))) {
    cudaLibrary_t library = nullptr;
    check(cudaLibraryLoadData(&library, image_->data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
    library_.reset(library);
}

KernelView Module::kernel(const char* name) const {
    cudaKernel_t handle = nullptr;
    check(cudaLibraryGetKernel(&handle, library_.get(), name));
    const KernelView kernel(handle);
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel.get()));
    int sharedBytes = 0;
    check(cudaDeviceGetAttribute(&sharedBytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, currentDevice()));
    check(cudaFuncSetAttribute(kernel.get(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                               sharedBytes - narrow<int>(attributes.sharedSizeBytes)));
    return kernel;
}

}  // namespace cv::dnn_cuda::csl
