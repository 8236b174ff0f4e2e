#include "runtime/gpu_memory.hpp"

#include <algorithm>

#include "opencv2/dnn_cuda/csl/device.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

namespace cv::dnn_cuda {

GpuMemory::GpuMemory(csl::StreamView stream, csl::KernelView transfer)
    : stream_(stream),
      transferKernel_(transfer),
      mailbox_(kMailboxBytes + 2 * sizeof(int)),
      mailboxOnDevice_(mailbox_.deviceSpan().data().get()) {}

std::vector<GpuMemory::Weights> GpuMemory::uploadConstants(std::vector<Buffer>& buffers) {
    std::erase_if(weights_, [](const auto& entry) { return entry.second.expired(); });
    std::vector<Weights> held(buffers.size());
    std::vector<std::size_t> missing;
    std::map<Digest, Weights::weak_type> added;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (!buffers[i].constant) continue;
        const Digest digest = buffers[i].packedDigest();
        auto& known = weights_.contains(digest) ? weights_[digest] : added[digest];
        if (held[i] = known.lock(); held[i]) continue;
        known = held[i] = std::make_shared<const csl::ManagedPtr<std::byte>>(buffers[i].bytes());
        missing.push_back(i);
    }
    std::ranges::sort(missing, std::greater{}, [&](std::size_t i) { return buffers[i].bytes(); });
    parallelFor(missing.size(), [&, device = csl::currentDevice()](std::size_t task) {
        const csl::DeviceScope scope(device);
        const Tensor packed = buffers[missing[task]].packedConstant();
        csl::copy(held[missing[task]]->span(), packed.bytes(), stream_);  // done with pageable memory when it returns
    });
    // Kernels read constants before they wait for earlier work.
    if (!missing.empty()) synchronize();
    weights_.merge(added);
    for (Buffer& buffer : buffers) buffer.constant.reset();
    return held;
}

std::byte* GpuMemory::reserveArena(std::size_t bytes) {
    if (bytes > arena_.span().size()) synchronize();
    arena_.require(bytes);
    return arena_.span().data().get();
}

bool GpuMemory::takeOverflow() {
    return std::exchange(*reinterpret_cast<int*>(mailbox_.data() + kMailboxBytes), 0) != 0;
}

Tensor GpuMemory::allocate(DataType type, const Shape& shape, Residence residence) {
    if (residence == Residence::Host) {
        std::optional<Tensor> pinned = pinned_.allocate(type, shape);
        return pinned ? *std::move(pinned) : Tensor::zeros(type, shape);
    }
    Layout layout = Layout::contiguous(shape);
    const auto memory = std::make_shared<csl::ManagedPtr<std::byte>>(
        pool_.allocate<std::byte>(Buffer{.type = type, .layout = layout}.bytes(), stream_));
    return {type, std::move(layout), {memory, memory->get().get()}, residence};
}

void GpuMemory::transfer(std::span<std::byte> to, std::span<const std::byte> from) const {
    csl::detail::copyBytes(to.data(), to.size(), from.data(), from.size(), stream_);
}

void GpuMemory::pull(std::byte* to, std::span<std::byte> pinned) const {
    constexpr unsigned kThreads = 256;
    constexpr unsigned kMostBlocks = 512;
    const auto vectors = narrow<unsigned>(ceilDiv(pinned.size(), 16));
    const csl::ExecutionPolicy policy{.grid = std::min(ceilDiv(vectors, kThreads), kMostBlocks), .block = kThreads};
    csl::launchKernel(transferKernel_, policy, stream_, to, csl::detail::deviceAddressOf(pinned.data()), vectors);
}

Tensor GpuMemory::copy(const Tensor& source, Residence residence) {
    Tensor result = allocate(source.type, source.shape(), residence);
    transfer(result.bytes(), source.bytes());
    return result;
}

void GpuMemory::synchronize() {
    stream_.synchronize();
    ++epoch_;
}

std::size_t GpuMemory::deviceBytes() const {
    std::size_t bytes = arena_.span().size() + pool_.reservedBytes();
    for (const auto& [digest, weak] : weights_) {
        if (const Weights weights = weak.lock()) bytes += weights->size();
    }
    return bytes;
}

}  // namespace cv::dnn_cuda
