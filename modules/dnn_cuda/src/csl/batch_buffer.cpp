#include "opencv2/dnn_cuda/csl/batch_buffer.hpp"

#include <condition_variable>
#include <list>
#include <mutex>

#include "support/fail.hpp"

namespace cv::dnn_cuda::csl {

BatchBuffer::BatchBuffer(BatchFormat format)
    : format_(std::move(format)), batchSize_(format_.maxBatchSize), sampleBytes_(sizeOf(format_.type)) {
    if (std::ranges::min(shape()) < 1) fail("the batch buffer '{}' needs extents of 1 or more", format_.name);
    for (const std::int64_t extent : format_.sampleShape) sampleBytes_ = detail::byteCount(extent, sampleBytes_);
    const std::size_t bytes = detail::byteCount(batchSize_, sampleBytes_);
    if (format_.memory == Memory::Device) {
        onDevice_ = ManagedPtr<std::byte>(bytes);
    } else {
        onHost_ =
            detail::allocateHost(bytes, format_.memory == Memory::Pinned ? HostMemory::Pinned : HostMemory::Pageable);
    }
    if (format_.event) event_.emplace(EventTiming::Off, *format_.event);
}

void BatchBuffer::setBatchSize(std::int64_t size) {
    if (size < 0 || size > format_.maxBatchSize)
        fail("the batch buffer '{}' holds up to {} samples, not {}", format_.name, format_.maxBatchSize, size);
    batchSize_ = size;
}

Shape BatchBuffer::shape() const {
    Shape shape = format_.sampleShape;
    shape.insert(shape.begin(), batchSize_);
    return shape;
}

void* BatchBuffer::data() const noexcept { return onHost_ ? onHost_.get() : onDevice_.get().get(); }

void* BatchBuffer::sample(std::int64_t index) const {
    if (index < 0 || index >= format_.maxBatchSize) fail("the batch buffer '{}' has no sample {}", format_.name, index);
    return static_cast<std::byte*>(data()) + index * sampleBytes_;
}

void waitFor(const std::vector<BatchBuffer*>& buffers) {
    for (BatchBuffer* buffer : buffers) {
        if (const Event* event = buffer->event()) event->synchronize();
    }
}

struct BatchPool::State {
    std::mutex mutex;
    std::condition_variable returned;
    std::list<BatchBuffer> spare;  ///< the first returned first, since its work is the likeliest to be done
    std::list<BatchBuffer> lent;
};

BatchPool::BatchPool(const BatchFormat& format, std::size_t count) : state_(std::make_shared<State>()) {
    if (count == 0) fail("the pool '{}' needs a buffer or more", format.name);
    while (state_->spare.size() < count) state_->spare.emplace_back(format);
}

std::shared_ptr<BatchBuffer> BatchPool::acquire() {
    std::unique_lock lock(state_->mutex);
    state_->returned.wait(lock, [&] { return !state_->spare.empty(); });
    const auto place = state_->spare.begin();
    state_->lent.splice(state_->lent.end(), state_->spare, place);
    lock.unlock();
    std::shared_ptr<BatchBuffer> buffer(&*place, [state = state_, place](BatchBuffer*) {
        const std::scoped_lock returning(state->mutex);
        state->spare.splice(state->spare.end(), state->lent, place);
        state->returned.notify_one();
    });
    waitFor({buffer.get()});
    buffer->setBatchSize(buffer->format().maxBatchSize);
    return buffer;
}

}  // namespace cv::dnn_cuda::csl
