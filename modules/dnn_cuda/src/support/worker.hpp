#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>

#include <unistd.h>

namespace cv::dnn_cuda {

/// A thread that does one task at a time for its owner. It starts with the first.
class Worker {
public:
    Worker() = default;
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker();

    [[nodiscard]] bool isIdle() const { return state_ != State::Busy; }
    /// Until it is idle. False in a forked child, where it never will be.
    [[nodiscard]] bool wait() const noexcept;

    /// When it is idle. The task must not throw.
    void start(std::function<void()> task);

private:
    enum class State : std::uint32_t { Idle, Busy, Ended };  // NOLINT(performance-enum-size): the size of a futex

    void serve();

    // No condition variable: a forked child, which has no such thread, would hang in its destructor.
    std::atomic<State> state_ = State::Idle;
    std::function<void()> task_;
    std::thread thread_;
    pid_t process_ = getpid();
};

}  // namespace cv::dnn_cuda
