#include "runtime/queue_pool.hpp"

#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

void waitFor(const Worker& worker) {
    if (!worker.wait()) fail("a forward was in flight when the process forked");
}

}  // namespace

Queue& QueuePool::current() {
    constexpr std::size_t kMostInFlight = 4;
    if (!lanes_.empty() && lanes_.front().worker.isIdle()) return *lanes_.front().queue;
    if (!lanes_.empty()) lanes_.splice(lanes_.end(), lanes_, lanes_.begin());
    const auto idle = std::ranges::find_if(lanes_, [](const Lane& lane) { return lane.worker.isIdle(); });
    if (idle != lanes_.end()) {
        lanes_.splice(lanes_.begin(), lanes_, idle);
    } else if (lanes_.size() < kMostInFlight) {
        std::unique_ptr<Queue> queue = backend_.makeQueue();
        queue->reserve(footprint_, {}, 0);
        lanes_.emplace_front().queue = std::move(queue);
    }
    waitFor(lanes_.front().worker);
    return *lanes_.front().queue;
}

void QueuePool::handOver(std::function<void()> task) { lanes_.front().worker.start(std::move(task)); }

void QueuePool::waitForAll() const {
    for (const Lane& lane : lanes_) waitFor(lane.worker);
}

void QueuePool::drain() const noexcept {
    for (const Lane& lane : lanes_) std::ignore = lane.worker.wait();
}

void QueuePool::reserve(const Footprint& footprint) {
    waitForAll();
    footprint_.cover(footprint);
    for (const Lane& lane : lanes_) lane.queue->reserve(footprint_, {}, 0);
}

std::size_t QueuePool::deviceBytes() const {
    waitForAll();
    std::size_t bytes = 0;
    for (const Lane& lane : lanes_) bytes += lane.queue->deviceBytes();
    return bytes;
}

}  // namespace cv::dnn_cuda
