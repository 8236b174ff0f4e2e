// Device memory is host memory whose addresses are never used twice, so that a stale one is known for what it is.
// It holds nothing but zeros, so all results are the same.
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include <sys/mman.h>

#include "simulator.hpp"

namespace cv::dnn_cuda::simulator {
namespace {

constexpr std::size_t kPage = 4096;
constexpr std::size_t kAddressSpace = std::size_t{1} << 38;
constexpr std::size_t kDeviceBytes = std::size_t{80} << 30;
constexpr int kHost = -1;

class Memory {
public:
    static Memory& instance() {
        static auto* const memory = new Memory();
        return *memory;
    }

    cudaError_t allocate(void** address, std::size_t bytes, int device) {
        const std::scoped_lock lock(mutex_);
        if (bytes > kDeviceBytes) return cudaErrorMemoryAllocation;
        char* const start = std::exchange(next_, next_ + (bytes / kPage + 2) * kPage);
        require(next_ <= first_ + kAddressSpace && mprotect(start, bytes, PROT_READ) == 0, "its addresses are used up");
        blocks_[start] = {bytes, device};
        return answer(address, start);
    }

    cudaError_t pin(void* address, std::size_t bytes) {
        const std::scoped_lock lock(mutex_);
        blocks_[static_cast<char*>(address)] = {bytes, kHost};
        return cudaSuccess;
    }

    cudaError_t release(void* address) {
        const std::scoped_lock lock(mutex_);
        const auto block = blocks_.extract(static_cast<char*>(address));
        require(!block.empty(), "memory is freed that is not allocated");
        if (block.mapped().device == kHost) return cudaSuccess;

        mprotect(address, block.mapped().bytes, PROT_NONE);
        return cudaSuccess;
    }

    /// A device, or kHost for pinned memory.
    [[nodiscard]] std::optional<int> ownerOf(const void* pointer) {
        const auto* const address = static_cast<const char*>(pointer);
        const std::scoped_lock lock(mutex_);
        auto block = blocks_.upper_bound(address);
        if (block == blocks_.begin()) return std::nullopt;
        --block;
        // A kernel that needs no scratch memory may be given the end of that.
        if (address >= block->first + block->second.bytes + (block->second.device == kHost ? 0 : 1))
            return std::nullopt;
        return block->second.device;
    }

    [[nodiscard]] bool isOnADevice(std::uint64_t word) const {
        return word - reinterpret_cast<std::uint64_t>(first_) < kAddressSpace;
    }

private:
    struct Block {
        std::size_t bytes;
        int device;
    };

    std::mutex mutex_;
    char* const first_ =
        static_cast<char*>(mmap(nullptr, kAddressSpace, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    char* next_ = first_;
    std::map<const char*, Block> blocks_;
};

}  // namespace

void requireLive(std::span<const std::uint64_t> words, int device) {
    Memory& memory = Memory::instance();
    for (const std::uint64_t word : words) {
        if (memory.isOnADevice(word))
            require(memory.ownerOf(std::bit_cast<void*>(word)) == device,
                    "a kernel is given freed memory, or another device's");
    }
}

}  // namespace cv::dnn_cuda::simulator

using namespace cv::dnn_cuda::simulator;

struct CUmemPoolHandle_st {
    int device;
};

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMalloc(void** address, std::size_t bytes) {
    return Memory::instance().allocate(address, bytes, currentDevice());
}
cudaError_t cudaFree(void* address) { return Memory::instance().release(address); }
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) { return answer(free, *total = kDeviceBytes); }

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
    return answer(pool, new CUmemPoolHandle_st{properties->location.id});
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) { return destroy(pool); }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t, cudaMemPoolAttr, void* value) {
    return answer(static_cast<std::uint64_t*>(value), 0);
}

cudaError_t cudaMallocFromPoolAsync(void** address, std::size_t bytes, cudaMemPool_t pool, cudaStream_t) {
    return Memory::instance().allocate(address, bytes, pool->device);
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
    require(deviceOf(stream) == Memory::instance().ownerOf(address), "memory is freed on another device's stream");
    return Memory::instance().release(address);
}

cudaError_t cudaHostRegister(void* address, std::size_t bytes, unsigned) {
    return Memory::instance().pin(address, bytes);
}
cudaError_t cudaHostUnregister(void* address) { return Memory::instance().release(address); }

cudaError_t cudaHostGetDevicePointer(void** address, void* pinned, unsigned) {
    return Memory::instance().ownerOf(pinned) == kHost ? answer(address, pinned) : cudaErrorInvalidValue;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
    const std::optional<int> owner = Memory::instance().ownerOf(address);
    return answer(attributes, {!owner           ? cudaMemoryTypeUnregistered
                               : owner == kHost ? cudaMemoryTypeHost
                                                : cudaMemoryTypeDevice,
                               owner.value_or(0)});
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind, cudaStream_t) {
    Memory& memory = Memory::instance();
    if (memory.isOnADevice(std::bit_cast<std::uint64_t>(to))) {
        require(memory.ownerOf(static_cast<char*>(to) + bytes - 1).has_value(), "a copy ends outside its memory");
    } else if (memory.isOnADevice(std::bit_cast<std::uint64_t>(from))) {
        std::memcpy(to, from, bytes);
    }
    return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
