#include "runtime/pinned_pool.hpp"

#include <algorithm>
#include <list>
#include <mutex>

#include "opencv2/dnn_cuda/csl/host_buffer.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

struct PinnedPool::State {
    using Buffers = std::list<csl::PinnedBuffer<std::byte>>;

    std::mutex mutex;
    Buffers lent;
    Buffers spare;  ///< the last returned first
    std::size_t bytes = 0;
};

PinnedPool::PinnedPool() : state_(std::make_shared<State>()) {}

std::optional<Tensor> PinnedPool::allocate(DataType type, const Shape& shape) {
    constexpr std::size_t kLimit = std::size_t{512} << 20;
    constexpr std::size_t kPage = 4096;
    constexpr std::size_t kMostSpare = 32;
    const std::size_t bytes = roundUp(elementCount(shape) * sizeOf(type), kPage);
    if (bytes == 0 || bytes > kLimit) return std::nullopt;

    State& state = *state_;
    std::unique_lock lock(state.mutex);
    auto buffer = std::ranges::find_if(
        state.spare, [&](const auto& spare) { return spare.size() >= bytes && spare.size() / 2 <= bytes; });
    if (buffer == state.spare.end()) {
        for (; !state.spare.empty() && (state.bytes + bytes > kLimit || state.spare.size() >= kMostSpare);
             state.spare.pop_back()) {
            state.bytes -= state.spare.back().size();
        }
        if (state.bytes + bytes > kLimit) return std::nullopt;
        buffer = state.spare.emplace(state.spare.begin(), bytes);
        state.bytes += bytes;
    }
    state.lent.splice(state.lent.begin(), state.spare, buffer);
    lock.unlock();
    const auto giveBack = [state = state_, buffer](std::byte*) {
        const std::scoped_lock returning(state->mutex);
        state->spare.splice(state->spare.begin(), state->lent, buffer);
    };
    return Tensor{type, Layout::contiguous(shape), {buffer->data(), giveBack}};
}

}  // namespace cv::dnn_cuda
