#pragma once

#include <map>
#include <memory>

#include "opencv2/dnn_cuda/csl/host_buffer.hpp"
#include "opencv2/dnn_cuda/csl/launch.hpp"
#include "runtime/backend.hpp"
#include "runtime/pinned_pool.hpp"

namespace cv::dnn_cuda {

/// The memory that the plans of one backend share, and the transfers to and from it, all on one stream.
class GpuMemory {
public:
    using Weights = std::shared_ptr<const csl::ManagedPtr<std::byte>>;

    /// `transfer` is the kernel of kernels/transfer.cuh.
    GpuMemory(csl::StreamView stream, csl::KernelView transfer);
    GpuMemory(const GpuMemory&) = delete;
    GpuMemory& operator=(const GpuMemory&) = delete;
    ~GpuMemory() = default;

    /// For each buffer, its constant on the device, or null. Those that are already there are not computed again.
    [[nodiscard]] std::vector<Weights> uploadConstants(std::vector<Buffer>& buffers);

    /// The arena, with at least this size. It may have moved.
    [[nodiscard]] std::byte* reserveArena(std::size_t bytes);

    /// Host memory that kernels write small results straight into, which saves the latency of a copy.
    static constexpr std::size_t kMailboxBytes = std::size_t{64} << 10;
    [[nodiscard]] std::byte* mailboxOnDevice() const { return mailboxOnDevice_; }
    [[nodiscard]] const std::byte* mailbox() const { return mailbox_.data(); }

    [[nodiscard]] std::byte* overflowFlag() const { return mailboxOnDevice_ + kMailboxBytes; }
    [[nodiscard]] bool takeOverflow();
    /// For runs whose overflows don't count.
    [[nodiscard]] std::byte* unreadFlag() const { return overflowFlag() + sizeof(int); }

    [[nodiscard]] Tensor allocate(DataType type, const Shape& shape, Residence residence);
    [[nodiscard]] std::optional<Tensor> allocatePinned(DataType type, const Shape& shape) {
        return pinned_.allocate(type, shape);
    }

    /// Enqueues a copy of a contiguous tensor. One on the host holds the elements after `synchronize`.
    [[nodiscard]] Tensor copy(const Tensor& source, Residence residence);
    void transfer(std::span<std::byte> to, std::span<const std::byte> from) const;
    /// With a kernel, and in whole vectors: both kinds of memory are padded for that.
    void pull(std::byte* to, std::span<std::byte> pinned) const;

    void synchronize();
    /// Counts the synchronisations, from 1.
    [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

    [[nodiscard]] std::size_t deviceBytes() const;

private:
    csl::StreamView stream_;
    csl::KernelView transferKernel_;
    std::uint64_t epoch_ = 1;
    std::map<Digest, Weights::weak_type> weights_;
    csl::Workspace arena_;
    csl::MemoryPool pool_;
    PinnedPool pinned_;
    csl::PinnedBuffer<std::byte> mailbox_;
    std::byte* mailboxOnDevice_;
};

}  // namespace cv::dnn_cuda
