#pragma once

#include <memory>
#include <type_traits>

#include <cuda_runtime_api.h>

namespace cv::dnn_cuda::csl {

/// While it lasts, this thread may allocate, free and wait during another thread's stream capture. CUDA would otherwise
/// refuse those calls, and ruin that capture.
class CaptureExemption {
public:
    CaptureExemption() noexcept { exchange(); }
    CaptureExemption(const CaptureExemption&) = delete;
    CaptureExemption& operator=(const CaptureExemption&) = delete;
    ~CaptureExemption() { exchange(); }

private:
    void exchange() noexcept { static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode_)); }

    cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Ignores the status: releasing fails routinely at exit and in a forked child, where nothing can be done about it.
template <auto Destroy>
struct Release {
    template <class Handle>
    void operator()(Handle handle) const noexcept {
        if constexpr (std::is_same_v<decltype(Destroy(handle)), cudaError_t>) {
            const CaptureExemption exemption;
            static_cast<void>(Destroy(handle));
        } else {
            static_cast<void>(Destroy(handle));
        }
    }
};

template <class Handle, auto Destroy>
using Unique = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Destroy>>;

}  // namespace cv::dnn_cuda::csl
