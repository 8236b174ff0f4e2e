#pragma once

#include <optional>

#include "plan/launcher.hpp"

namespace cv::dnn_cuda {

/// Where a schedule's buffers lie on the device.
struct Bindings {
    std::vector<std::byte*> buffers;
    std::byte* overflowFlag = nullptr;

    [[nodiscard]] Addresses addresses(std::byte* scratch = nullptr) const { return {buffers, scratch, overflowFlag}; }
};

/// What is chosen for a plan as a whole.
struct PlanStyle {
    /// Whether independent steps may run side by side. Joining them again has a price, so it does not always pay.
    bool branches = false;
    int sharedPercent = kUsualSharedPercent;
    /// Whether each product fetches the weights of the next into L2. That pays where they don't all stay there.
    bool prefetches = false;
};

/// How a schedule is to run.
struct Recipes {
    struct Entry {
        Choice choice;
        Recipe recipe;
    };

    std::vector<Entry> entries;  ///< by step
    PlanStyle style;

    /// Where the scratch memory of each lane starts, and then where the last ends.
    [[nodiscard]] std::vector<std::size_t> scratchOffsets(const Schedule& schedule) const;
};

/// A schedule with its recipes, on one launcher.
class Plan {
public:
    /// All three must outlive it.
    Plan(Launcher& launcher, const Schedule& schedule, const Recipes& recipes);

    [[nodiscard]] const Schedule& schedule() const { return *schedule_; }
    [[nodiscard]] const Recipes& recipes() const { return *recipes_; }

    /// The plan as a CUDA graph. It is built once; after that, only the nodes whose addresses changed are touched.
    const csl::GraphExec& graph(const Bindings& bindings);

    /// Launch by launch, with no graph.
    void enqueue(const Bindings& bindings);

private:
    void build();
    [[nodiscard]] bool patch(const Bindings& bindings);
    [[nodiscard]] Addresses addressesOf(std::size_t step, const Bindings& bindings, std::byte* scratch) const;

    Launcher* launcher_;
    const Schedule* schedule_;
    const Recipes* recipes_;
    std::vector<std::size_t> scratchOffsets_;
    std::vector<std::optional<BufferId>> upcoming_;  ///< by step

    std::optional<csl::GraphExec> graph_;
    std::vector<std::vector<csl::GraphNode>> nodes_;
    Bindings bound_;
    std::byte* scratch_ = nullptr;
};

}  // namespace cv::dnn_cuda
