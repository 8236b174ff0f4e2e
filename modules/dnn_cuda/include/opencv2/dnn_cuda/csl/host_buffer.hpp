#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "opencv2/dnn_cuda/csl/memory.hpp"

namespace cv::dnn_cuda::csl {

/// Pinned memory is copied asynchronously and at the bus's full speed, and kernels can address it.
enum class HostMemory : std::uint8_t { Pageable, Pinned };

namespace detail {

struct ReleaseHost {
    HostMemory kind = HostMemory::Pageable;
    std::size_t bytes = 0;
    void operator()(void* address) const noexcept;
};
using HostAllocation = std::unique_ptr<void, ReleaseHost>;

HostAllocation allocateHost(std::size_t bytes, HostMemory kind);
void* deviceAddressOf(void* pinned);

}  // namespace detail

/// Host memory that grows like a vector. A forked child can read it, pinned or not.
template <class T, HostMemory Kind = HostMemory::Pageable>
class HostBuffer {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    HostBuffer() = default;
    explicit HostBuffer(std::size_t size) { resize(size); }

    /// Keeps the contents. Growing past the capacity moves them, so no transfer may be pending.
    void resize(std::size_t size) {
        if (size > capacity()) {
            auto larger = detail::allocateHost(detail::byteCount(std::max(size, 2 * capacity()), sizeof(T)), Kind);
            std::copy_n(data(), this->size(), static_cast<T*>(larger.get()));
            memory_ = std::move(larger);
        }
        size_ = size;
    }

    [[nodiscard]] T* data() const noexcept { return static_cast<T*>(memory_.get()); }
    [[nodiscard]] std::size_t size() const noexcept { return memory_ ? size_ : 0; }
    [[nodiscard]] std::size_t capacity() const noexcept {
        return memory_ ? memory_.get_deleter().bytes / sizeof(T) : 0;
    }
    [[nodiscard]] std::span<T> span() const noexcept { return {data(), size()}; }

    /// The same memory, as kernels address it.
    [[nodiscard]] Span<T> deviceSpan() const
        requires(Kind == HostMemory::Pinned)
    {
        return {DevicePtr<T>(static_cast<T*>(detail::deviceAddressOf(data()))), size()};
    }

private:
    detail::HostAllocation memory_;
    std::size_t size_ = 0;
};

template <class T>
using PinnedBuffer = HostBuffer<T, HostMemory::Pinned>;

}  // namespace cv::dnn_cuda::csl
