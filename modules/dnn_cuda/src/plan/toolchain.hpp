#pragma once

#include "plan/kernel_store.hpp"
#include "plan/libraries.hpp"
#include "support/settings.hpp"

namespace cv::dnn_cuda {

/// Turns choices into recipes, and holds their kernels, on the device that was current when it was made.
class Toolchain {
public:
    /// It takes the kernels of `saved` if they are for this machine.
    explicit Toolchain(const Settings& settings, const SavedTuning& saved = {});

    [[nodiscard]] const Machine& machine() const { return machine_; }
    [[nodiscard]] csl::Start start() const { return start_; }
    [[nodiscard]] KernelStore& kernels() { return kernels_; }
    [[nodiscard]] const KernelStore& kernels() const { return kernels_; }
    /// One of kernels/transfer.cuh.
    [[nodiscard]] csl::KernelView transferKernel(const char* name);

    /// The kind of GPU, and whatever else decides if choices and kernels can be used.
    [[nodiscard]] std::string describe() const;

    [[nodiscard]] std::optional<Recipe> realize(const Step& step, const Choice& choice);

    /// The libraries' handles are shared, and are told the stream of each call.
    void call(const LibraryLaunch& launch, const Addresses& addresses, csl::StreamView stream);

private:
    Machine machine_;
    csl::Start start_;
    bool usesLibraries_;
    std::size_t workspaceLimit_;
    KernelStore kernels_;
    std::mutex usingLibraries_;
    Libraries libraries_;
};

/// A subfolder of the cache; no cache if there is none.
[[nodiscard]] csl::DiskCache cacheFor(const Settings& settings, std::string_view folder);

}  // namespace cv::dnn_cuda
