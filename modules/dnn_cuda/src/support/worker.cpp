#include "support/worker.hpp"

#include <utility>

#include "support/fail.hpp"

namespace cv::dnn_cuda {

Worker::~Worker() {
    if (!thread_.joinable()) return;
    if (getpid() != process_) {
        new (&thread_) std::thread();  // it can be neither joined nor detached here
        return;
    }
    state_.wait(State::Busy);
    state_ = State::Ended;
    state_.notify_all();
    thread_.join();
}

bool Worker::wait() const noexcept {
    if (!isIdle() && getpid() != process_) return false;
    state_.wait(State::Busy);
    return true;
}

void Worker::start(std::function<void()> task) {
    if (!thread_.joinable()) {
        process_ = getpid();
        thread_ = std::thread([this] { serve(); });
    }
    if (getpid() != process_) fail("its threads were lost when the process forked");
    task_ = std::move(task);
    state_ = State::Busy;
    state_.notify_all();
}

void Worker::serve() {
    for (;;) {
        state_.wait(State::Idle);
        if (state_ == State::Ended) return;
        std::exchange(task_, nullptr)();
        state_ = State::Idle;
        state_.notify_all();
    }
}

}  // namespace cv::dnn_cuda
