#include "runtime/gpu_memory.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/bytes.hpp"

namespace cv::dnn_cuda {

GpuMemory::GpuMemory(Launcher& launcher)
    : launcher_(launcher),
      pullKernel_(launcher.toolchain().transferKernel("pullKernel")),
      storeKernel_(launcher.toolchain().transferKernel("storeKernel")),
      mailbox_(kMailboxBytes + 2 * sizeof(int)),
      mailboxOnDevice_(mailbox_.deviceSpan().data().get()) {}

std::byte* GpuMemory::reserveLanding(std::size_t bytes) {
    if (bytes > landing_.size()) landing_ = csl::PinnedBuffer<std::byte>(bytes);  // runs that use it wait for it
    return landing_.data();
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
        pool_.allocate<std::byte>(Buffer{.type = type, .layout = layout}.bytes(), launcher_.stream()));
    return {type, std::move(layout), {memory, memory->get().get()}, residence};
}

void GpuMemory::transfer(std::span<std::byte> to, std::span<const std::byte> from) const {
    csl::detail::copyBytes(to.data(), to.size(), from.data(), from.size(), launcher_.stream());
}

void GpuMemory::pull(std::byte* to, std::span<std::byte> pinned) const {
    constexpr unsigned kThreads = 256;
    constexpr unsigned kMostBlocks = 512;
    const auto vectors = narrow<unsigned>(ceilDiv(pinned.size(), 16));
    const csl::ExecutionPolicy policy{.grid = std::min(ceilDiv(vectors, kThreads), kMostBlocks), .block = kThreads};
    csl::launchKernel(pullKernel_, policy, launcher_.stream(), to, csl::detail::deviceAddressOf(pinned.data()),
                      vectors);
}

void GpuMemory::store(std::byte* to, std::span<const std::byte> words) const {
    std::array<std::byte, 1024> parcel{};
    for (std::size_t first = 0; first < words.size(); first += parcel.size()) {
        const std::span<const std::byte> part = words.subspan(first, std::min(parcel.size(), words.size() - first));
        copyBytes(parcel.data(), part);
        csl::launchKernel(storeKernel_, {.block = narrow<unsigned>(part.size() / sizeof(unsigned))}, launcher_.stream(),
                          to + first, parcel);
    }
}

Tensor GpuMemory::copy(const Tensor& source, Residence residence) {
    Tensor result = allocate(source.type, source.shape(), residence);
    transfer(result.bytes(), source.bytes());
    return result;
}

void GpuMemory::synchronize() {
    launcher_.stream().synchronize();
    ++epoch_;
}

}  // namespace cv::dnn_cuda
