#include "opencv2/dnn_cuda/csl/event.hpp"

#include "opencv2/dnn_cuda/csl/check.hpp"

namespace cv::dnn_cuda::csl {

Event::Event(EventTiming timing, EventWait wait) {
    unsigned flags = cudaEventDefault;
    if (timing == EventTiming::Off) flags |= cudaEventDisableTiming;
    if (wait == EventWait::Block) flags |= cudaEventBlockingSync;
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags));
    event_.reset(event);
}

void Event::record(StreamView stream) { check(cudaEventRecord(event_.get(), stream.get())); }

bool Event::query() const {
    const cudaError_t status = cudaEventQuery(get());
    if (status != cudaErrorNotReady) check(status);
    return status == cudaSuccess;
}

void Event::synchronize() const { check(cudaEventSynchronize(get())); }

Milliseconds Event::elapsedSince(const Event& start) const {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), get()));
    return Milliseconds(milliseconds);
}

Milliseconds timeOnDevice(StreamView stream, const std::function<void()>& enqueue) {
    Event start(EventTiming::On);
    Event end(EventTiming::On);
    start.record(stream);
    enqueue();
    end.record(stream);
    end.synchronize();
    return end.elapsedSince(start);
}

}  // namespace cv::dnn_cuda::csl
