#include "runtime/result_routes.hpp"

#include "runtime/copy_workers.hpp"

namespace cv::dnn_cuda {

ResultRoutes::ResultRoutes(GpuMemory& memory, const GpuExecutable& executable, std::byte* arena,
                           const Delivery& delivery)
    : memory_(memory), isPlaced_(delivery.place != nullptr) {
    std::size_t mailed = 0;
    for (const BufferId id : executable.schedule().outputs) {
        const Buffer& buffer = executable.schedule().buffers[id];
        Route route{isPlaced_ ? delivery.place(routes_.size(), {buffer.type, buffer.layout.shape})
                              : Tensor{buffer.type, buffer.layout, nullptr, delivery.residence}};
        const Tensor& result = route.result;
        const bool suitsHost = !executable.reads(id) && mailed + buffer.bytes() <= GpuMemory::kMailboxBytes;
        if (isPlaced_ && result.residence == Residence::Device && isAligned(result)) {
            route.writtenAt = result.storage.get();
        } else if (suitsHost && result.residence == Residence::Pinned && isAligned(result)) {
            route.writtenAt = static_cast<std::byte*>(csl::detail::deviceAddressOf(result.storage.get()));
        } else if (suitsHost && (!isPlaced_ || result.residence == Residence::Host)) {
            route.writtenAt = memory.mailboxOnDevice() + mailed;
            route.onHost = memory.mailbox() + mailed;
            mailed += buffer.bytes();
        } else {
            route.writtenAt = arena + buffer.arenaOffset;
            route.needsCopy = true;
        }
        routes_.push_back(std::move(route));
    }
}

bool ResultRoutes::dispatch() {
    const auto lands = [&](const Route& route) {
        return route.needsCopy && isPlaced_ && route.result.residence == Residence::Host;
    };
    std::size_t landingBytes = 0;
    for (const Route& route : routes_) landingBytes += lands(route) ? route.result.bytes().size() : 0;
    std::byte* landing = memory_.reserveLanding(landingBytes);

    bool waits = false;
    for (Route& route : routes_) {
        Tensor& result = route.result;
        if (!isPlaced_)
            result = route.needsCopy ? memory_.allocate(result.type, result.shape(), result.residence)
                                     : Tensor::zeros(result.type, result.shape());
        std::span<std::byte> to = result.bytes();
        if (lands(route)) {
            to = {std::exchange(landing, landing + to.size()), to.size()};
            route.onHost = to.data();
        }
        if (route.needsCopy) memory_.transfer(to, {route.writtenAt, to.size()});
        waits = waits || result.residence == Residence::Host;
    }
    return waits;
}

std::vector<Tensor> ResultRoutes::collect() && {
    std::vector<Tensor> results;
    for (Route& route : routes_) {
        const std::span<std::byte> to = route.result.bytes();
        if (route.onHost != nullptr) copyInParallel({to.data()}, {route.onHost, to.size()}, 0);
        results.push_back(std::move(route.result));
    }
    return results;
}

}  // namespace cv::dnn_cuda
