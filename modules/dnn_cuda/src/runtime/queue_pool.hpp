#pragma once

#include <list>

#include "runtime/backend.hpp"
#include "support/worker.hpp"

namespace cv::dnn_cuda {

/// The queues of one Net. One is its caller's, and a few more are made while earlier ones work in the background.
class QueuePool {
public:
    explicit QueuePool(Backend& backend) : backend_(backend) {}

    /// One that has no work. It waits if too many have.
    [[nodiscard]] Queue& current();

    /// Runs `task` on a thread of the current queue's. It must not throw.
    void handOver(std::function<void()> task);
    /// Fails in a forked child, where the work will never end.
    void waitForAll() const;
    /// Waits as far as it can, before the pool goes.
    void drain() const noexcept;

    /// For the queues that there are, and those to come.
    void reserve(const Footprint& footprint);

    /// Waits for all.
    [[nodiscard]] std::size_t deviceBytes() const;

private:
    struct Lane {
        std::unique_ptr<Queue> queue;
        Worker worker;
    };

    Backend& backend_;
    Footprint footprint_;
    std::list<Lane> lanes_;  ///< the current one, and then the others as they were handed over
};

}  // namespace cv::dnn_cuda
