#pragma once

#include <map>
#include <optional>

#include "opencv2/dnn_cuda/csl/disk_cache.hpp"
#include "plan/recipe.hpp"
#include "plan/saved_tuning.hpp"

namespace cv::dnn_cuda {

/// What was tuned: the kind of work, which leaves out batch and image size, and its amount.
struct TuningKey {
    Digest kind;
    std::int64_t size = 0;

    auto operator<=>(const TuningKey&) const = default;

    [[nodiscard]] static TuningKey of(const Step& step);
};

/// The tuner's results for one machine, in memory and on disk.
class ChoiceStore {
public:
    /// `context` must change whenever earlier results stop holding.
    ChoiceStore(csl::DiskCache cache, std::string context) : cache_(std::move(cache)), context_(std::move(context)) {}

    /// The choice for the nearest size that is near enough. It then stays the answer for this size, so a plan that
    /// is made again gives the same bits.
    [[nodiscard]] std::optional<Choice> recall(const TuningKey& key);

    void remember(const TuningKey& key, const Choice& choice);

    /// Nothing more is to be timed, so from now on any size is near enough.
    void close() { isClosed_ = true; }
    [[nodiscard]] bool isClosed() const { return isClosed_; }

    /// Enough to give again all that was recalled or remembered.
    [[nodiscard]] std::vector<SavedTuning::Choice> answers() const;
    void restore(const std::vector<SavedTuning::Choice>& answers);

private:
    using BySize = std::map<std::int64_t, Choice>;
    [[nodiscard]] BySize read(const Digest& kind) const;

    csl::DiskCache cache_;
    std::string context_;
    std::map<Digest, BySize> tuned_;
    std::map<TuningKey, Choice> answered_;
    bool isClosed_ = false;
};

}  // namespace cv::dnn_cuda
