#pragma once

#include <cstdint>
#include <functional>

#include <cuda_runtime_api.h>

#include "opencv2/dnn_cuda/csl/handle.hpp"

namespace cv::dnn_cuda::csl {

class Event;

/// A stream that someone else owns: a Stream, or the caller's `cudaStream_t`.
class StreamView {
public:
    explicit StreamView(cudaStream_t stream) noexcept : stream_(stream) {}

    [[nodiscard]] cudaStream_t get() const noexcept { return stream_; }
    [[nodiscard]] int device() const;
    [[nodiscard]] int priority() const;
    [[nodiscard]] unsigned flags() const;

    /// Whether its work goes into a graph instead of running.
    [[nodiscard]] bool isCapturing() const;

    /// Whether all enqueued work has finished.
    [[nodiscard]] bool idle() const;
    void synchronize() const;

    /// Later work waits for the event's last record.
    void wait(const Event& event) const;

    /// Runs `callback` on a thread of the driver once earlier work is done. It must neither call CUDA nor throw.
    void enqueueCallback(std::function<void()> callback) const;

private:
    cudaStream_t stream_;
};

/// Whether a stream is ordered against the legacy default stream.
enum class StreamOrder : std::uint8_t { Independent, WithDefaultStream };

struct StreamOptions {
    int device = -1;  ///< negative: the current one
    StreamOrder order = StreamOrder::Independent;
    int priority = 0;  ///< lower runs first; clamped to the device's range
};

class Stream : public StreamView {
public:
    explicit Stream(const StreamOptions& options = {});

private:
    Unique<cudaStream_t, cudaStreamDestroy> owner_;
};

}  // namespace cv::dnn_cuda::csl
