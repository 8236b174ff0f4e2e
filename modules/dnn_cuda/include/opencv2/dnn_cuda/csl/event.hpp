#pragma once

#include <chrono>
#include <cstdint>

#include "opencv2/dnn_cuda/csl/stream.hpp"

namespace cv::dnn_cuda::csl {

enum class EventTiming : std::uint8_t { Off, On };

/// How `synchronize` waits. Blocking frees the core, and wakes some microseconds later.
enum class EventWait : std::uint8_t { Spin, Block };

using Milliseconds = std::chrono::duration<double, std::milli>;

class Event {
public:
    explicit Event(EventTiming timing = EventTiming::Off, EventWait wait = EventWait::Spin);

    [[nodiscard]] cudaEvent_t get() const noexcept { return event_.get(); }

    void record(StreamView stream);

    /// Whether the work before the last record has finished; true if there was no record.
    [[nodiscard]] bool query() const;
    void synchronize() const;

    /// Both events need EventTiming::On, and must have completed.
    [[nodiscard]] Milliseconds elapsedSince(const Event& start) const;

private:
    Unique<cudaEvent_t, cudaEventDestroy> event_;
};

/// The device time of what `enqueue` puts on the stream. Waits for it.
[[nodiscard]] Milliseconds timeOnDevice(StreamView stream, const std::function<void()>& enqueue);

}  // namespace cv::dnn_cuda::csl
