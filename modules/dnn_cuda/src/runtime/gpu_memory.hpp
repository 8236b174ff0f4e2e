#pragma once

#include "opencv2/dnn_cuda/csl/host_buffer.hpp"
#include "plan/launcher.hpp"
#include "runtime/pinned_pool.hpp"

namespace cv::dnn_cuda {

/// Whether kernels can use it as a buffer.
[[nodiscard]] inline bool isAligned(const Tensor& tensor) {
    return tensor.storage && reinterpret_cast<std::uintptr_t>(tensor.storage.get()) % kBufferAlignment == 0;
}

/// The memory that the runs of one queue share, and the transfers to and from it, all on the launcher's stream.
class GpuMemory {
public:
    explicit GpuMemory(Launcher& launcher);

    /// The arena, with at least this size. It may have moved.
    [[nodiscard]] std::byte* reserveArena(std::size_t bytes);
    /// Likewise, the pinned memory through which results reach pageable memory of the caller's.
    [[nodiscard]] std::byte* reserveLanding(std::size_t bytes);

    /// Host memory that kernels write small results straight into.
    static constexpr std::size_t kMailboxBytes = std::size_t{64} << 10;
    [[nodiscard]] std::byte* mailboxOnDevice() const { return mailboxOnDevice_; }
    [[nodiscard]] const std::byte* mailbox() const { return mailbox_.data(); }

    [[nodiscard]] std::byte* overflowFlag() const { return mailboxOnDevice_ + kMailboxBytes; }
    [[nodiscard]] bool takeOverflow();
    /// For runs whose overflows don't count.
    [[nodiscard]] std::byte* unreadFlag() const { return overflowFlag() + sizeof(int); }

    /// One on the device is freed on the stream of this moment.
    [[nodiscard]] Tensor allocate(DataType type, const Shape& shape, Residence residence);
    [[nodiscard]] std::optional<Tensor> allocatePinned(DataType type, const Shape& shape) {
        return pinned_.allocate(type, shape);
    }

    /// Enqueues a copy of a contiguous tensor. One on the host holds the elements after `synchronize`.
    [[nodiscard]] Tensor copy(const Tensor& source, Residence residence);
    void transfer(std::span<std::byte> to, std::span<const std::byte> from) const;
    /// With a kernel, and in whole vectors: both kinds of memory are padded for that.
    void pull(std::byte* to, std::span<std::byte> pinned) const;
    /// As a kernel's arguments.
    void store(std::byte* to, std::span<const std::byte> words) const;

    void synchronize();
    /// Counts the synchronisations, from 1.
    [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

    [[nodiscard]] std::size_t deviceBytes() const { return arena_.span().size() + pool_.reservedBytes(); }

private:
    Launcher& launcher_;
    csl::KernelView pullKernel_;
    csl::KernelView storeKernel_;
    std::uint64_t epoch_ = 1;
    csl::Workspace arena_;
    csl::MemoryPool pool_;
    PinnedPool pinned_;
    csl::PinnedBuffer<std::byte> landing_;
    csl::PinnedBuffer<std::byte> mailbox_;
    std::byte* mailboxOnDevice_;
};

}  // namespace cv::dnn_cuda
