#pragma once

#include "runtime/gpu.hpp"
#include "runtime/gpu_memory.hpp"

namespace cv::dnn_cuda {

/// How the results of one run get to where they are wanted. Kernels write straight to the caller's device memory, and
/// small results straight to the host, which saves the latency of a copy.
class ResultRoutes {
public:
    ResultRoutes(GpuMemory& memory, const GpuExecutable& executable, std::byte* arena, const Delivery& delivery);

    /// Where the kernels are to write an output.
    [[nodiscard]] std::byte* writtenAt(std::size_t output) const { return routes_[output].writtenAt; }

    /// After the launch, enqueues the copies. True if the stream must finish before `collect`.
    [[nodiscard]] bool dispatch();
    [[nodiscard]] std::vector<Tensor> collect() &&;

private:
    struct Route {
        Tensor result;  ///< without storage until there is a place for it
        std::byte* writtenAt = nullptr;
        bool needsCopy = false;
        const std::byte* onHost = nullptr;  ///< our own pinned memory, if it passes through that
    };

    GpuMemory& memory_;
    bool isPlaced_;
    std::vector<Route> routes_;
};

}  // namespace cv::dnn_cuda
