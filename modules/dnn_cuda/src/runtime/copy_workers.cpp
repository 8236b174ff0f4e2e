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
#include "support/parallel.hpp"

namespace cv::dnn_cuda {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int kMostThreads = 8;
constexpr std::size_t kLeastShare = std::size_t{64} << 10;
constexpr auto kSpinDuringForward = 1ms;
constexpr auto kSpinAfterForward = 200us;

void relax() {
#ifdef __x86_64__
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

class Workers {
public:
    /// Never destroyed, since its threads never end.
    static Workers& instance() {
        static auto* const workers = new Workers();
        return *workers;
    }

    void copy(std::span<std::byte> to, std::span<const std::byte> from, int threads) {
        const std::unique_lock lock(owner_, std::try_to_lock);
        const int parts = narrow<int>(std::min<std::size_t>(
            from.size() / kLeastShare, threads > 0 ? std::min(threads, mostThreads_) : mostThreads_));
        if (!lock || parts <= 1) {
            copyBytes(to.data(), from);
            return;
        }
        for (; started_ < parts - 1; ++started_) std::thread([this, part = started_ + 1] { serve(part); }).detach();
        to_ = to;
        from_ = from;
        share_ = roundUp(ceilDiv(from.size(), parts), 64);
        unfinished_ = parts;
        spinUntil(Clock::now() + kSpinDuringForward);
        for (int part = 0; part < parts; ++part) seats_[part].offered = true;
        ++calls_;
        calls_.notify_all();
        // Each worker has its own part, which stays in its cache from frame to frame. What nobody took is ours.
        for (int part = 0; part < parts; ++part) take(part);
        while (unfinished_ > 0) relax();
    }

    void spinUntil(Clock::time_point deadline) { deadline_.store(deadline, std::memory_order_relaxed); }

private:
    struct alignas(128) Seat {
        std::atomic<bool> offered = false;
    };

    void take(int part) {
        if (!seats_[part].offered.load(std::memory_order_relaxed) || !seats_[part].offered.exchange(false)) return;
        const std::size_t first = part * share_;
        copyBytes(&to_[first], from_.subspan(first, std::min(share_, from_.size() - first)));
        --unfinished_;
    }

    [[noreturn]] void serve(int part) {
        pthread_setname_np(pthread_self(), "dnn_cuda copy");
        for (;;) {
            const unsigned seen = calls_;
            take(part);
            while (calls_ == seen && Clock::now() < deadline_.load(std::memory_order_relaxed)) relax();
            calls_.wait(seen);
        }
    }

    int mostThreads_ = std::min(availableCores() / 2, kMostThreads);
    std::mutex owner_;
    int started_ = 0;
    std::span<std::byte> to_;
    std::span<const std::byte> from_;
    std::size_t share_ = 0;
    std::array<Seat, kMostThreads> seats_;
    alignas(128) std::atomic<int> unfinished_ = 0;
    alignas(128) std::atomic<unsigned> calls_ = 0;
    std::atomic<Clock::time_point> deadline_;
};

}  // namespace

void copyInParallel(std::span<std::byte> to, std::span<const std::byte> from, int threads) {
    Workers::instance().copy(to, from, threads);
}

void releaseCopyWorkers() { Workers::instance().spinUntil(Clock::now() + kSpinAfterForward); }

}  // namespace cv::dnn_cuda
