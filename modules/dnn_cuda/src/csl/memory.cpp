#include "opencv2/dnn_cuda/csl/memory.hpp"

#include <cstdint>
#include <limits>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::csl {
namespace detail {

std::size_t byteCount(std::size_t count, std::size_t elementSize) {
    std::size_t bytes = 0;
    if (__builtin_mul_overflow(count, elementSize, &bytes)) fail("can't allocate {} x {} bytes", count, elementSize);
    return bytes;
}

void* allocateDevice(std::size_t bytes) {
    void* address = nullptr;
    if (bytes > 0) check(cudaMalloc(&address, bytes));
    return address;
}

void ReleaseDevice::operator()(void* address) const noexcept {
    const CaptureExemption exemption;
    static_cast<void>(streamOrdered ? cudaFreeAsync(address, stream) : cudaFree(address));
}

void copyBytes(void* to, std::size_t toBytes, const void* from, std::size_t fromBytes, StreamView stream) {
    if (toBytes != fromBytes) fail("can't copy {} bytes into {}", fromBytes, toBytes);
    if (toBytes > 0) check(cudaMemcpyAsync(to, from, toBytes, cudaMemcpyDefault, stream.get()));
}

}  // namespace detail

MemoryPool::MemoryPool() {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, currentDevice()};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &properties));
    pool_.reset(pool);
    // By default a pool gives its free memory back at every synchronisation.
    std::uint64_t keepAll = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keepAll));
}

std::size_t MemoryPool::reservedBytes() const {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &bytes));
    return bytes;
}

void* MemoryPool::allocateBytes(std::size_t bytes, StreamView stream) {
    void* address = nullptr;
    if (bytes > 0) check(cudaMallocFromPoolAsync(&address, bytes, pool_.get(), stream.get()));
    return address;
}

void Workspace::require(std::size_t bytes) {
    if (bytes <= memory_.size()) return;
    memory_ = {};  // first, so that the old and the new need not fit together
    memory_ = ManagedPtr<std::byte>(bytes);
}

void fill(Span<std::byte> to, std::byte value, StreamView stream) {
    if (!to.empty()) check(cudaMemsetAsync(to.data().get(), static_cast<int>(value), to.bytes(), stream.get()));
}

}  // namespace cv::dnn_cuda::csl
