#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "ops/segment.hpp"
#include "passes/passes.hpp"
#include "runtime/backend.hpp"
#include "support/lru_cache.hpp"

namespace cv::dnn_cuda {

/// What the runners of one model share. It must outlive them.
struct SharedByRunners {
    const Model& model;
    Backend& backend;
    TensorRanges tensorRanges;
    std::size_t loopLimit;
    std::size_t morePlans = 0;
    std::mutex planning;  ///< guards the next two
    WeightFacts weightFacts;
    bool isShortOfMemory = false;
    std::mutex hostCode;
};

struct RunnerContext {
    SharedByRunners& shared;
    Precision precision;
    Optimizations optimizations;
};

/// One thread's way through a model.
struct Run {
    Queue& queue;
    /// Whether inputs on the host get plans of their own, which may take them in FP16.
    bool narrowsOnHost = true;
    /// Whether the host may wait for the device, to read a value that decides what comes next.
    bool mayReadBack = true;

    bool hasReadBack = false;
    std::size_t iterations = 0;  ///< of all Loops
    bool wasStopped = false;     ///< at the limit of those
    std::vector<Job> jobs;       ///< the segments of the main graph so far

    [[nodiscard]] Tensor readBack(const Tensor& tensor);
};

/// Runs a graph segment by segment, and keeps the segments that it has compiled. Threads may share it.
class GraphRunner {
public:
    using Given = std::function<Tensor(TensorId)>;

    GraphRunner(const RunnerContext& context, const Graph& graph, Frontier start, std::vector<TensorId> outputs);

    /// `given` is asked for each tensor that the outputs need from outside.
    std::vector<Tensor> run(const Given& given, Run& run, const Delivery& delivery);

    /// The types of the outputs, if they follow from those of the inputs within one segment.
    [[nodiscard]] std::optional<std::vector<TensorType>> resultsFor(const std::function<TensorType(TensorId)>& given);

private:
    struct Stage;
    struct Position {
        explicit Position(Frontier known, std::size_t segmentsBefore = 0)
            : frontier(std::move(known)), digest(frontier.digest()), segments(segmentsBefore) {}

        Frontier frontier;
        Digest digest;
        std::size_t segments;
    };
    using SlotReader = std::function<Tensor(std::size_t)>;

    std::shared_ptr<const Stage> stageFor(const Position& position, const std::vector<TensorType>& slots,
                                          const SlotReader& read);
    std::shared_ptr<const Stage> findStage(const Position& position, const std::vector<TensorType>& slots,
                                           const SlotReader& read);
    [[nodiscard]] Stage planStage(const Position& position, const std::vector<TensorType>& slots,
                                  const SlotReader& read) const;

    RunnerContext context_;
    const Graph& graph_;
    std::vector<TensorId> outputs_;
    std::shared_ptr<const Position> start_;
    std::mutex mutex_;  ///< guards the stages
    LruCache<std::shared_ptr<const Stage>> stages_;
};

}  // namespace cv::dnn_cuda
