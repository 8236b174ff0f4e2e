#pragma once

#include <functional>
#include <memory>

#include "ops/segment.hpp"
#include "passes/passes.hpp"
#include "runtime/backend.hpp"
#include "support/lru_cache.hpp"

namespace cv::dnn_cuda {

/// What the runners of one model share. All of it must outlive them.
struct RunnerContext {
    const Model& model;
    Backend& backend;
    WeightRanges& weightRanges;
    Target target;
    Optimizations optimizations;
};

/// Runs a graph segment by segment, and keeps the segments that it has compiled.
class GraphRunner {
public:
    GraphRunner(const RunnerContext& context, const Graph& graph, Frontier start, std::vector<TensorId> outputs);
    GraphRunner(GraphRunner&&) noexcept;
    GraphRunner& operator=(GraphRunner&&) = delete;
    ~GraphRunner();

    /// `given` is asked for each tensor that the outputs need from outside.
    std::vector<Tensor> run(const std::function<Tensor(TensorId)>& given, Residence residence);

    /// The segments of the last run.
    [[nodiscard]] const std::vector<std::shared_ptr<Executable>>& lastExecutables() const { return lastExecutables_; }

private:
    struct Stage;
    struct Position {
        explicit Position(Frontier known) : frontier(std::move(known)), digest(frontier.digest()) {}

        Frontier frontier;
        Digest digest;
    };

    Stage& stageFor(const Position& position, const std::vector<Tensor>& slots);

    RunnerContext context_;
    const Graph& graph_;
    std::vector<TensorId> outputs_;
    std::shared_ptr<const Position> start_;
    std::unique_ptr<LruCache<Stage>> stages_;
    std::vector<std::shared_ptr<Executable>> lastExecutables_;
};

}  // namespace cv::dnn_cuda
