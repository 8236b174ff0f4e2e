#include "runtime/copy_workers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include <pthread.h>

#include "support/arithmetic.hpp"
#include "support/bytes.hpp"
#include "support/narrowing.hpp"
#include "support/parallel.hpp"

namespace cv::dnn_cuda {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kUsualThreads = 8;
constexpr int kMostThreads = 12;
constexpr std::size_t kLeastShare = std::size_t{64} << 10;
constexpr std::size_t kWorthWaking = std::size_t{768} << 10;
constexpr auto kSpinDuringForward = 1ms;
constexpr auto kSpinAfterForward = 200us;

void relax() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#elifdef __aarch64__
    asm volatile("yield");
#endif
}

/// In blocks, so that the second pass finds its input in the nearest cache.
void copyPart(CopyTargets to, std::span<const std::byte> from, std::size_t first, std::size_t end) {
    if (to.isLarge && to.whole != nullptr && to.narrowed != nullptr && first < end)
        return narrowFloats(to.narrowed + first / 2, from.subspan(first, end - first), to.whole + first);
    const std::size_t block = to.whole != nullptr && to.narrowed != nullptr ? 8192 : end - first;
    for (; first < end; first += block) {
        const std::span<const std::byte> part = from.subspan(first, std::min(block, end - first));
        if (to.narrowed != nullptr) narrowFloats(to.narrowed + first / 2, part);
        if (to.whole != nullptr) copyBytes(to.whole + first, part);
    }
}

class Workers {
public:
    /// Never destroyed, since its threads never end.
    static Workers& instance() {
        static auto* const workers = new Workers();
        return *workers;
    }

    void copy(CopyTargets to, std::span<const std::byte> from, int threads, const std::function<void()>& meanwhile) {
        const std::unique_lock lock(owner_, std::try_to_lock);
        const int parts = lock ? partsFor(from.size(), threads, to.isLarge) : 1;
        if (parts <= 1) {
            if (meanwhile) meanwhile();
            copyPart(to, from, 0, from.size());
            return;
        }
        for (; started_ < parts - 1; ++started_) std::thread([this, seat = started_ + 1] { serve(seat); }).detach();
        // Seat 0 is the caller's, unless that has other things to do.
        firstSeat_ = meanwhile && parts > 4 ? 1 : 0;
        to_ = to;
        from_ = from;
        share_ = roundUp(ceilDiv(from.size(), parts - firstSeat_), 128);
        unfinished_ = parts - firstSeat_;
        spinUntil(Clock::now() + kSpinDuringForward);
        for (int seat = firstSeat_; seat < parts; ++seat) seats_[seat].offered = true;
        ++calls_;
        calls_.notify_all();
        try {
            if (meanwhile) meanwhile();
        } catch (...) {
            finish(parts);
            throw;
        }
        finish(parts);
    }

    void spinUntil(Clock::time_point deadline) { deadline_.store(deadline, std::memory_order_relaxed); }

private:
    struct alignas(128) Seat {
        std::atomic<bool> offered = false;
    };

    [[nodiscard]] int partsFor(std::size_t bytes, int threads, bool isLarge) const {
        if (bytes < kWorthWaking && Clock::now() > deadline_.load(std::memory_order_relaxed)) return 1;
        const int most = isLarge ? std::min(cores_ * 3 / 4, kMostThreads) : std::min(cores_ / 2, kUsualThreads);
        return narrow<int>(std::min<std::size_t>(bytes / kLeastShare, threads > 0 ? std::min(threads, most) : most));
    }

    /// Each worker has its own part, which stays in its cache from frame to frame. What nobody took is the caller's.
    void finish(int parts) {
        for (int seat = 0; seat < parts; ++seat) take(seat);
        while (unfinished_ > 0) relax();
    }

    void take(int seat) {
        if (!seats_[seat].offered.load(std::memory_order_relaxed) || !seats_[seat].offered.exchange(false)) return;
        const std::size_t first = (seat - firstSeat_) * share_;
        copyPart(to_, from_, first, std::min(first + share_, from_.size()));
        --unfinished_;
    }

    [[noreturn]] void serve(int seat) {
        pthread_setname_np(pthread_self(), "dnn_cuda copy");
        for (;;) {
            const unsigned seen = calls_;
            take(seat);
            while (calls_ == seen && Clock::now() < deadline_.load(std::memory_order_relaxed)) relax();
            calls_.wait(seen);
        }
    }

    int cores_ = availableCores();
    std::mutex owner_;
    int started_ = 0;
    int firstSeat_ = 0;
    CopyTargets to_;
    std::span<const std::byte> from_;
    std::size_t share_ = 0;
    std::array<Seat, kMostThreads> seats_;
    alignas(128) std::atomic<int> unfinished_ = 0;
    alignas(128) std::atomic<unsigned> calls_ = 0;
    std::atomic<Clock::time_point> deadline_;
};

}  // namespace

void copyInParallel(CopyTargets to, std::span<const std::byte> from, int threads,
                    const std::function<void()>& meanwhile) {
    Workers::instance().copy(to, from, threads, meanwhile);
}

void releaseCopyWorkers() { Workers::instance().spinUntil(Clock::now() + kSpinAfterForward); }

}  // namespace cv::dnn_cuda
