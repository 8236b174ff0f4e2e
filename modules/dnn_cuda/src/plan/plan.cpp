#include "plan/plan.hpp"

#include <algorithm>
#include <numeric>

#include "plan/profiler_range.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

std::vector<std::size_t> Recipes::scratchOffsets(const Schedule& schedule) const {
    std::vector<std::size_t> offsets(kMostLanes + 1);
    for (std::size_t step = 0; step < entries.size(); ++step) {
        std::size_t& bytes = offsets[schedule.lanes[step] + 1];
        bytes = std::max(bytes, roundUp(entries[step].recipe.scratchBytes, kBufferAlignment));
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    return offsets;
}

Plan::Plan(Launcher& launcher, const Schedule& schedule, const Recipes& recipes)
    : launcher_(&launcher),
      schedule_(&schedule),
      recipes_(&recipes),
      scratchOffsets_(recipes.scratchOffsets(schedule)) {
    constexpr std::size_t kMostPrefetched = std::size_t{16} << 20;
    upcoming_.resize(recipes_->entries.size());
    std::optional<BufferId> next;
    for (std::size_t index = recipes_->entries.size(); recipes.style.prefetches && index-- > 0;) {
        const Step& step = schedule.steps[index];
        if (!step.isProduct() || !step.inputs[1].isConstant) continue;
        upcoming_[index] = std::exchange(next, step.inputs[1].buffer);
        if (schedule.buffers[*next].bytes() > kMostPrefetched) next.reset();
    }
}

Addresses Plan::addressesOf(std::size_t step, const Bindings& bindings, std::byte* scratch) const {
    Addresses addresses{bindings.buffers, scratch + scratchOffsets_[schedule_->lanes[step]], bindings.overflowFlag,
                        recipes_->style.sharedPercent};
    if (const std::optional<BufferId> id = upcoming_[step])
        addresses.upcoming = {bindings.buffers[*id], schedule_->buffers[*id].bytes()};
    return addresses;
}

const csl::GraphExec& Plan::graph(const Bindings& bindings) {
    std::byte* const scratch = launcher_->reserveScratch(scratchOffsets_.back());
    if (scratch != scratch_ || !patch(bindings)) {
        graph_.reset();
        scratch_ = scratch;
        bound_ = bindings;
        build();
    }
    return graph_.value();
}

void Plan::build() {
    csl::Graph graph;
    nodes_.clear();
    for (std::size_t step = 0; step < recipes_->entries.size(); ++step) {
        const ProfilerRange range(schedule_->steps[step].origin.c_str());  // a profiler ties it to the new nodes
        std::vector<csl::GraphNode> after;
        if (recipes_->style.branches) {
            for (const int earlier : schedule_->dependencies[step]) after.push_back(nodes_[earlier].back());
        } else if (step > 0) {
            after.push_back(nodes_.back().back());
        }
        nodes_.push_back(launcher_->add(graph, recipes_->entries[step].recipe, addressesOf(step, bound_, scratch_),
                                        std::move(after)));
    }
    graph_.emplace(std::move(graph));
}

bool Plan::patch(const Bindings& bindings) {
    if (!graph_) return false;
    if (bindings.buffers == bound_.buffers) return true;
    // Taken out meanwhile, so that a failure leaves no half-patched graph behind.
    csl::GraphExec graph = *std::exchange(graph_, std::nullopt);
    const auto moved = [&](const Place& place) {
        return bindings.buffers[place.buffer] != bound_.buffers[place.buffer];
    };
    for (std::size_t index = 0; index < recipes_->entries.size(); ++index) {
        const Step& step = schedule_->steps[index];
        if (!moved(step.output) && std::ranges::none_of(step.inputs, moved) &&
            std::ranges::none_of(step.operands, moved))
            continue;
        if (!launcher_->update(graph, nodes_[index], recipes_->entries[index].recipe,
                               addressesOf(index, bindings, scratch_)))
            return false;
    }
    graph_ = std::move(graph);
    bound_ = bindings;
    return true;
}

void Plan::enqueue(const Bindings& bindings) {
    std::byte* const scratch = launcher_->reserveScratch(scratchOffsets_.back());
    for (std::size_t step = 0; step < recipes_->entries.size(); ++step) {
        const ProfilerRange range(schedule_->steps[step].origin.c_str());
        launcher_->enqueue(recipes_->entries[step].recipe, addressesOf(step, bindings, scratch));
    }
}

}  // namespace cv::dnn_cuda
