#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "opencv2/dnn_cuda/csl/stream.hpp"

namespace cv::dnn_cuda::csl {

/// When a kernel may start. `Early` is programmatic dependent launch (sm_90 on): the kernel may start while
/// earlier ones run, and must execute `griddepcontrol.wait` before it touches their memory.
enum class Start : std::uint8_t { AfterPrevious, Early };

struct ExecutionPolicy {
    dim3 grid;
    dim3 block;
    std::size_t sharedBytes = 0;
    Start start = Start::AfterPrevious;
    /// The share of a multiprocessor's fast memory that should be shared memory, not L1 cache. It must drain before
    /// that changes, so kernels overlap only if they ask for the same.
    int sharedPercent = cudaSharedmemCarveoutDefault;
};

/// A `__global__` function, or a kernel that NVRTC compiled.
class KernelView {
public:
    explicit KernelView(const void* function) noexcept : function_(function) {}

    template <class... Parameters>
    KernelView(void (*function)(Parameters...)) noexcept : function_(reinterpret_cast<const void*>(function)) {}

    [[nodiscard]] const void* get() const noexcept { return function_; }

private:
    const void* function_;
};

/// The policy with the best occupancy for a grid-stride kernel, with no more blocks than `workItems` can use.
/// It queries the driver: make it once, and launch with it many times.
[[nodiscard]] ExecutionPolicy makePolicy(KernelView kernel, std::size_t workItems, std::size_t sharedBytes = 0);

/// How many clusters of so many blocks the current device (sm_90 on) can run at once.
[[nodiscard]] int residentClusters(KernelView kernel, const ExecutionPolicy& policy, unsigned blocks);

/// Enqueues a kernel, given the address of each argument. An empty grid does nothing.
void launchKernelIndirect(KernelView kernel, const ExecutionPolicy& policy, StreamView stream, void** arguments);

/// Enqueues a kernel whose parameters have exactly the arguments' types.
template <class... Arguments>
void launchKernel(KernelView kernel, const ExecutionPolicy& policy, StreamView stream, Arguments... arguments) {
    std::array<void*, sizeof...(Arguments)> addresses{static_cast<void*>(&arguments)...};
    launchKernelIndirect(kernel, policy, stream, addresses.data());
}

/// Enqueues a `__global__` function, converting the arguments as a call would.
template <class... Parameters>
void launchKernel(void (*kernel)(Parameters...), const ExecutionPolicy& policy, StreamView stream,
                  std::type_identity_t<Parameters>... arguments) {
    launchKernel(KernelView(kernel), policy, stream, arguments...);
}

}  // namespace cv::dnn_cuda::csl
