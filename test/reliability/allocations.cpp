#include "reliability/allocations.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <malloc.h>

namespace cv::dnn_cuda::test::allocations {
namespace {

using Kind = std::size_t Usage::*;

struct Ledger {
    std::mutex mutex;
    Usage usage;
    std::map<void*, std::size_t> sizes;
    std::optional<std::size_t> successesLeft;
    bool hasFailed = false;
    std::atomic<std::size_t> approaches = 0;
    std::size_t capacity = SIZE_MAX;
};

Ledger& ledger() {
    static auto* const kept = new Ledger();
    return *kept;
}

template <class Call>
cudaError_t allocate(Kind kind, void* const* address, std::size_t bytes, const Call& call) {
    Ledger& state = ledger();
    const std::scoped_lock lock(state.mutex);
    if (state.successesLeft && (*state.successesLeft)-- == 0) {
        state.successesLeft.reset();
        state.hasFailed = true;
        return cudaErrorMemoryAllocation;
    }
    if (kind == &Usage::deviceBytes && bytes > state.capacity - state.usage.deviceBytes)
        return cudaErrorMemoryAllocation;
    const cudaError_t status = call();
    if (status == cudaSuccess) state.usage.*kind += state.sizes[*address] = bytes;
    return status;
}

void release(Kind kind, void* address) {
    const std::scoped_lock lock(ledger().mutex);
    if (const auto entry = ledger().sizes.extract(address)) ledger().usage.*kind -= entry.mapped();
}

}  // namespace

Usage live() {
    const std::scoped_lock lock(ledger().mutex);
    return ledger().usage;
}

std::size_t heapBytes() {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

std::size_t approaches() { return ledger().approaches; }

void failAfter(std::size_t successes) {
    const std::scoped_lock lock(ledger().mutex);
    ledger().successesLeft = successes;
}

bool takeFailure() {
    const std::scoped_lock lock(ledger().mutex);
    ledger().successesLeft.reset();
    return std::exchange(ledger().hasFailed, false);
}

Scarcity::Scarcity(std::size_t bytes) { ledger().capacity = live().deviceBytes + bytes; }
Scarcity::~Scarcity() { ledger().capacity = SIZE_MAX; }

}  // namespace cv::dnn_cuda::test::allocations

using namespace cv::dnn_cuda::test::allocations;

#define NEXT(function)                                          \
    [] {                                                        \
        static void* const kNext = dlsym(RTLD_NEXT, #function); \
        return reinterpret_cast<decltype(&(function))>(kNext);  \
    }()

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMalloc(void** address, std::size_t bytes) {
    return allocate(&Usage::deviceBytes, address, bytes, [&] { return NEXT(cudaMalloc)(address, bytes); });
}

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
    return allocate(&Usage::deviceBytes, address, bytes,
                    [&] { return NEXT(cudaMallocFromPoolAsync)(address, bytes, pool, stream); });
}

cudaError_t cudaHostRegister(void* address, std::size_t bytes, unsigned flags) {
    return allocate(&Usage::pinnedBytes, &address, bytes,
                    [&] { return NEXT(cudaHostRegister)(address, bytes, flags); });
}

cudaError_t cudaFree(void* address) {
    release(&Usage::deviceBytes, address);
    return NEXT(cudaFree)(address);
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
    release(&Usage::deviceBytes, address);
    return NEXT(cudaFreeAsync)(address, stream);
}

cudaError_t cudaHostUnregister(void* address) {
    release(&Usage::pinnedBytes, address);
    return NEXT(cudaHostUnregister)(address);
}

cudaError_t cudaDriverGetVersion(int* version) {
    ++ledger().approaches;
    return NEXT(cudaDriverGetVersion)(version);
}

cudaError_t cudaGetDevice(int* device) {
    ++ledger().approaches;
    return NEXT(cudaGetDevice)(device);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
    const cudaError_t status = NEXT(cudaMemGetInfo)(free, total);
    *free = std::min(*free, ledger().capacity - live().deviceBytes);
    return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
