#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "graph/schedule.hpp"
#include "opencv2/dnn_cuda/csl/memory.hpp"

namespace cv::dnn_cuda {

/// The constants on one device. Each is there once, for as long as a plan holds it.
class WeightStore {
public:
    /// By buffer; null for those that are no constants. No work may be pending on them when they are dropped.
    using Weights = std::vector<std::shared_ptr<const csl::ManagedPtr<std::byte>>>;

    /// Takes the constants out of the schedule. Those that are here already are not computed again.
    /// Fails if all weights and its arena would exceed `limit`.
    [[nodiscard]] Weights upload(Schedule& schedule, std::size_t limit);

    /// Later constants come from memory that is allocated now.
    void setAside(std::size_t bytes);

    [[nodiscard]] std::size_t bytes() const;

private:
    [[nodiscard]] std::size_t heldBytes() const;

    mutable std::mutex mutex_;
    csl::Stream stream_;
    std::optional<csl::MemoryPool> spare_;
    std::map<Digest, Weights::value_type::weak_type> known_;
};

}  // namespace cv::dnn_cuda
