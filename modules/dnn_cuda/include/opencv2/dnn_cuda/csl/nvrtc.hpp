#pragma once

#include <span>
#include <string>
#include <vector>

#include "opencv2/dnn_cuda/csl/disk_cache.hpp"
#include "opencv2/dnn_cuda/csl/launch.hpp"
#include "opencv2/dnn_cuda/csl/older_cuda.hpp"

namespace cv::dnn_cuda::csl {

/// A file that sources may include. NVRTC finds none by itself.
struct Header {
    const char* name;
    const char* text;
};

/// Compiles CUDA C++20 for one architecture. It needs no GPU, and may be used from several threads.
class Compiler {
public:
    /// The code is written for `architecture`, and must run on `deviceArchitecture`, which may be newer.
    Compiler(int architecture, int deviceArchitecture, std::span<const Header> headers = {},
             DiskCache cache = DiskCache());

    /// A loadable image: machine code if NVRTC can make it for the device, or else PTX.
    [[nodiscard]] std::string compile(const std::string& source) const;

    /// Changes whenever the same source could compile to something else.
    [[nodiscard]] const std::string& fingerprint() const noexcept { return fingerprint_; }

private:
    [[nodiscard]] std::string runNvrtc(const std::string& source) const;

    std::span<const Header> headers_;
    DiskCache cache_;
    bool machineCode_;
    std::vector<std::string> options_;
    std::string fingerprint_;
};

/// A compiled image, loaded on the current device.
class Module {
public:
    explicit Module(std::string image);

    [[nodiscard]] const std::string& image() const noexcept { return *image_; }

    /// One that is `extern "C"`, with all of its shared memory allowed. It lives as long as the module.
    [[nodiscard]] KernelView kernel(const char* name) const;

private:
    std::unique_ptr<const std::string> image_;  // the driver may read it lazily
    Unique<cudaLibrary_t, cudaLibraryUnload> library_;
};

/// A module for the sake of one kernel.
class Kernel : private Module, public KernelView {
public:
    Kernel(std::string image, const char* name) : Module(std::move(image)), KernelView(kernel(name)) {}
};

}  // namespace cv::dnn_cuda::csl
