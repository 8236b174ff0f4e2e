#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "opencv2/dnn_cuda/csl/event.hpp"
#include "opencv2/dnn_cuda/csl/host_buffer.hpp"
#include "opencv2/dnn_cuda/types.hpp"

namespace cv::dnn_cuda::csl {

enum class Memory : std::uint8_t { Device, Pinned, Pageable };

struct BatchFormat {
    std::string name;
    DataType type = DataType::Float;
    Shape sampleShape;  ///< without the batch axis
    std::int64_t maxBatchSize = 1;
    Memory memory = Memory::Device;
    std::optional<EventWait> event{};  ///< how its event waits, if it is to have one
};

/// Room for a batch of samples, one after the other. Device memory is that of the current device.
class BatchBuffer {
public:
    /// It starts with the largest batch size, and uninitialised.
    explicit BatchBuffer(BatchFormat format);

    [[nodiscard]] const BatchFormat& format() const noexcept { return format_; }

    [[nodiscard]] std::int64_t batchSize() const noexcept { return batchSize_; }
    void setBatchSize(std::int64_t size);
    /// With the batch size in front.
    [[nodiscard]] Shape shape() const;

    [[nodiscard]] std::size_t sampleBytes() const noexcept { return sampleBytes_; }
    [[nodiscard]] void* data() const noexcept;
    /// Any below the largest batch size.
    [[nodiscard]] void* sample(std::int64_t index) const;

    /// It follows the last work that uses the buffer: whoever enqueues such work records it. Null if there is none.
    [[nodiscard]] Event* event() noexcept { return event_ ? &*event_ : nullptr; }

private:
    BatchFormat format_;
    std::int64_t batchSize_;
    std::size_t sampleBytes_;
    ManagedPtr<std::byte> onDevice_;
    detail::HostAllocation onHost_;
    std::optional<Event> event_;
};

/// Returns when the events of all the buffers have completed.
void waitFor(const std::vector<BatchBuffer*>& buffers);

/// A fixed number of buffers of one format, which threads may share.
class BatchPool {
public:
    BatchPool(const BatchFormat& format, std::size_t count);

    /// Waits until a buffer is free and its event has completed. It has the largest batch size, and returns to the
    /// pool with its last holder, which may outlive the pool.
    [[nodiscard]] std::shared_ptr<BatchBuffer> acquire();

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace cv::dnn_cuda::csl
