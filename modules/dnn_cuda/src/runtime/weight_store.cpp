#include "runtime/weight_store.hpp"

#include <algorithm>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

namespace cv::dnn_cuda {

WeightStore::Weights WeightStore::upload(Schedule& schedule, std::size_t limit) {
    using Memory = csl::ManagedPtr<std::byte>;
    const std::scoped_lock lock(mutex_);
    std::vector<Buffer>& buffers = schedule.buffers;
    Weights held(buffers.size());
    std::map<Digest, std::vector<std::size_t>> missing;
    std::size_t needed = heldBytes() + schedule.arenaBytes;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (!buffers[i].constant) continue;
        const Digest digest = buffers[i].packedDigest();
        if (const auto found = known_.find(digest); found != known_.end()) held[i] = found->second.lock();
        if (held[i]) continue;
        if (!missing.contains(digest)) needed += buffers[i].bytes();
        missing[digest].push_back(i);
    }
    if (needed > limit) fail("its weights and activations need {} bytes, but the memory limit is {}", needed, limit);

    std::vector<std::size_t> tasks;
    for (const auto& [digest, users] : missing) {
        const std::size_t bytes = buffers[tasks.emplace_back(users[0])].bytes();
        const auto memory =
            std::make_shared<const Memory>(spare_ ? spare_->allocate<std::byte>(bytes, stream_) : Memory(bytes));
        for (const std::size_t user : users) held[user] = memory;
    }
    std::ranges::sort(tasks, std::greater{}, [&](std::size_t i) { return buffers[i].bytes(); });
    parallelFor(tasks.size(), [&, device = csl::currentDevice()](std::size_t task) {
        csl::check(cudaSetDevice(device));  // for good: going back would wake the first GPU
        const Tensor packed = buffers[tasks[task]].packedConstant();
        csl::copy(held[tasks[task]]->span(), packed.bytes(), stream_);  // done with pageable memory when it returns
    });
    if (!tasks.empty()) stream_.synchronize();

    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& [digest, users] : missing) known_[digest] = held[users[0]];
    for (Buffer& buffer : buffers) buffer.constant.reset();
    return held;
}

void WeightStore::setAside(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes == 0) return;
    if (!spare_) spare_.emplace();
    std::ignore = spare_->allocate<std::byte>(bytes, stream_);
}

std::size_t WeightStore::bytes() const {
    const std::scoped_lock lock(mutex_);
    return heldBytes();
}

std::size_t WeightStore::heldBytes() const {
    std::size_t bytes = 0;
    for (const auto& [digest, weak] : known_) {
        if (const auto weights = weak.lock()) bytes += weights->size();
    }
    return bytes;
}

}  // namespace cv::dnn_cuda
