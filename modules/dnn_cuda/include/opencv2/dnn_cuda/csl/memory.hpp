#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "opencv2/dnn_cuda/csl/span.hpp"
#include "opencv2/dnn_cuda/csl/stream.hpp"

namespace cv::dnn_cuda::csl {
namespace detail {

/// `count * elementSize`, or an Error if that overflows.
std::size_t byteCount(std::size_t count, std::size_t elementSize);
void* allocateDevice(std::size_t bytes);
void copyBytes(void* to, std::size_t toBytes, const void* from, std::size_t fromBytes, StreamView stream);

struct ReleaseDevice {
    bool streamOrdered = false;
    cudaStream_t stream = nullptr;
    void operator()(void* address) const noexcept;
};

}  // namespace detail

/// Uninitialised device memory with one owner.
template <class T>
class ManagedPtr {
public:
    ManagedPtr() = default;
    explicit ManagedPtr(std::size_t size)
        : ManagedPtr(detail::allocateDevice(detail::byteCount(size, sizeof(T))), size, {}) {}

    [[nodiscard]] DevicePtr<T> get() const noexcept { return DevicePtr<T>(static_cast<T*>(memory_.get())); }
    [[nodiscard]] std::size_t size() const noexcept { return memory_ ? size_ : 0; }
    [[nodiscard]] Span<T> span() const noexcept { return {get(), size()}; }
    [[nodiscard]] View<T> view() const noexcept { return span(); }

private:
    friend class MemoryPool;
    ManagedPtr(void* address, std::size_t size, detail::ReleaseDevice release)
        : memory_(address, release), size_(size) {}

    std::unique_ptr<void, detail::ReleaseDevice> memory_;
    std::size_t size_ = 0;
};

/// Allocates and frees in stream order on the current device, and keeps freed memory for reuse.
class MemoryPool {
public:
    MemoryPool();

    /// The memory is usable by later work on `stream`, and is freed on it: the stream must outlive the result.
    template <class T>
    [[nodiscard]] ManagedPtr<T> allocate(std::size_t size, StreamView stream) {
        return {allocateBytes(detail::byteCount(size, sizeof(T)), stream), size, {true, stream.get()}};
    }

    /// What the pool holds of the device's memory, in use or not.
    [[nodiscard]] std::size_t reservedBytes() const;

private:
    void* allocateBytes(std::size_t bytes, StreamView stream);

    Unique<cudaMemPool_t, cudaMemPoolDestroy> pool_;
};

/// Device memory that several users take in turn, as large as the largest of them asked for.
class Workspace {
public:
    /// Growing moves the memory and drops its contents; no work that uses it may be pending.
    void require(std::size_t bytes);

    [[nodiscard]] Span<std::byte> span() const noexcept { return memory_.span(); }

private:
    ManagedPtr<std::byte> memory_;
};

/// Enqueues a copy between ranges of one size.
template <class T>
void copy(Span<T> to, std::type_identity_t<std::span<const T>> from, StreamView stream) {
    detail::copyBytes(to.data().get(), to.bytes(), from.data(), from.size_bytes(), stream);
}
template <class T>
void copy(std::span<T> to, std::type_identity_t<View<T>> from, StreamView stream) {
    detail::copyBytes(to.data(), to.size_bytes(), from.data().get(), from.bytes(), stream);
}
template <class T>
void copy(Span<T> to, std::type_identity_t<View<T>> from, StreamView stream) {
    detail::copyBytes(to.data().get(), to.bytes(), from.data().get(), from.bytes(), stream);
}

void fill(Span<std::byte> to, std::byte value, StreamView stream);

}  // namespace cv::dnn_cuda::csl
