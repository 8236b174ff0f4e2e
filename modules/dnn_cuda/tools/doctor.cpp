#include <cudnn_version.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "commands.hpp"
#include "csl/shared_library.hpp"
#include "installation.hpp"
#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "opencv2/dnn_cuda/csl/nvrtc.hpp"
#include "runtime/session.hpp"
#include "support/fail.hpp"

// Each check says what it found, or fails with what is wrong.
namespace cv::dnn_cuda::tool {
namespace {

namespace fs = std::filesystem;

constexpr int kCudaMajor = CUDART_VERSION / 1000;

std::string checkDriver() {
    int version = 0;
    csl::check(cudaDriverGetVersion(&version));
    if (version == 0) fail("none is installed");
    const std::string found = fmt::format("supports CUDA {}.{}", version / 1000, version % 1000 / 10);
    if (version / 1000 < kCudaMajor) fail("it {}, but {} is needed", found, kCudaMajor);
    return found;
}

std::string checkGpus() {
    if (const auto reason = csl::whyNoDevice()) fail("{}", *reason);
    int count = 0;
    csl::check(cudaGetDeviceCount(&count));
    std::vector<std::string> gpus;
    for (int device = 0; device < count; ++device) {
        const csl::DeviceInfo info = csl::describeDevice(device);
        gpus.push_back(fmt::format("{}: {} (sm_{})", device, info.name, info.architecture));
    }
    return fmt::format("{}", fmt::join(gpus, "; "));
}

std::string checkCompiler() {
    const csl::Compiler compiler(csl::kOldestArchitecture, csl::kOldestArchitecture);
    return fmt::format("compiles a kernel, to {} bytes", compiler.compile("__global__ void nothing() {}").size());
}

std::string checkLibrary(const std::string& file, const char* versionFunction) {
    const std::size_t version = csl::SharedLibrary(file).find<std::size_t()>(versionFunction)();
    return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

std::string checkOpenCv() {
    const std::optional<fs::path> adapter = findAdapter();
    if (!adapter) return "there is no C++ library here; the Python package needs none";
    const Libraries libraries = librariesOf(*adapter);
    const std::string version = openCvVersionOf(libraries).value_or("of an unknown version");
    for (const auto& [name, path] : libraries) {
        if (path.empty()) fail("{} is built for OpenCV {}, and needs {}", adapter->string(), version, name);
    }
    return fmt::format("{} serves programs that use OpenCV {}", adapter->string(), version);
}

std::string checkVariables() {
    std::ignore = Settings::fromEnvironment();
    std::vector<std::string_view> ours;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (std::string_view(*entry).starts_with("DNN_CUDA_")) ours.emplace_back(*entry);
    }
    return ours.empty() ? "none is set" : fmt::format("{}", fmt::join(ours, " "));
}

std::string checkCache() {
    const fs::path folder = Settings::defaultCacheDirectory();
    if (folder.empty()) fail("HOME is not set, so every process compiles its kernels again");
    fs::path existing = fs::absolute(folder);
    while (!fs::exists(existing)) existing = existing.parent_path();
    if (!fs::is_directory(existing) || access(existing.c_str(), W_OK) != 0 || fs::space(existing).available == 0)
        fail("{} can't be written, so every process compiles its kernels again", folder.string());
    std::uintmax_t bytes = 0;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, ignored))
        bytes += entry.is_regular_file() ? entry.file_size() : 0;
    return fmt::format("{} holds {:.1f} MB", folder.string(), static_cast<double>(bytes) / 1e6);
}

std::string checkRun() {
    const Model negation{"the test model", {{"x"}, {"y"}}, {{0}, {1}, {}, {{"Neg", 13, "y", {0}, {1}}}}};
    Session session(std::make_shared<const Model>(negation), Settings());
    session.setInput(0, Tensor::of<double>(DataType::Float, {2}, {1, -2}));
    if (session.forward({1}).at(0).values<double>() != std::vector<double>{-1, 2}) fail("its result is wrong");
    return "a model ran on " + session.report().deviceName;
}

}  // namespace

void doctor() {
    int problems = 0;
    const auto examine = [&](std::string_view subject, const std::function<std::string()>& check,
                             std::string_view remedy) {
        try {
            fmt::print("ok       {:<10} {}\n", subject, check());
            return true;
        } catch (const std::exception& error) {
            fmt::print("problem  {:<10} {}\n{:20}-> {}\n", subject, error.what(), "", remedy);
            ++problems;
            return false;
        }
    };
    const auto install = [](std::string_view package) {
        return fmt::format("install NVIDIA's {}, and put its folder on LD_LIBRARY_PATH", package);
    };
    const bool hasGpu =
        examine("driver", checkDriver,
                "install NVIDIA's driver 580 or later; in a container, pass it in (--gpus all)") &&
        examine("GPU", checkGpus, "see what nvidia-smi and CUDA_VISIBLE_DEVICES say; Turing or later is needed");
    const bool compiles = examine("NVRTC", checkCompiler, install("CUDA toolkit, or nvidia-cuda-nvrtc"));
    examine(
        "cuDNN", [] { return checkLibrary(fmt::format("libcudnn.so.{}", CUDNN_MAJOR), "cudnnGetVersion"); },
        install(fmt::format("cuDNN {}, or nvidia-cudnn-cu{}", CUDNN_MAJOR, kCudaMajor)));
    examine(
        "cuBLASLt", [] { return checkLibrary(fmt::format("libcublasLt.so.{}", kCudaMajor), "cublasLtGetVersion"); },
        install("CUDA toolkit, or nvidia-cublas"));
    examine("OpenCV", checkOpenCv, "install that library, or build this one again for the OpenCV that you have");
    examine("variables", checkVariables, "correct or unset it");
    examine("cache", checkCache, "set DNN_CUDA_CACHE to a folder that you can write to");
    if (hasGpu && compiles) examine("test", checkRun, "see whether nvidia-smi shows the GPU as full or reserved");
    if (problems > 0) fail("there {}", problems == 1 ? "is 1 problem" : fmt::format("are {} problems", problems));
}

}  // namespace cv::dnn_cuda::tool
