#include "runtime/graph_runner.hpp"

#include <algorithm>

#include "ops/definition.hpp"
#include "runtime/loop_runner.hpp"
#include "support/limits.hpp"
#include "support/narrowing.hpp"

namespace cv::dnn_cuda {

namespace {

std::size_t mostStagesOf(const Graph& graph, std::size_t morePlans) {
    constexpr std::size_t kUsual = 64;
    constexpr std::size_t kForEachHostNode = 8;
    return kUsual + morePlans + (kForEachHostNode + morePlans) * std::ranges::count_if(graph.nodes, isHostCode);
}

/// From the slots so far to the further ones.
using HostRunner = std::function<std::vector<Tensor>(const std::vector<Tensor>&, Run&)>;

std::vector<Tensor> runHostCode(const Node& node, const std::vector<Tensor>& inputs, std::mutex& mutex) {
    const std::scoped_lock lock(mutex);
    std::vector<Tensor> outputs = node.definition->run(inputs);
    if (outputs.size() < node.outputs.size()) fail("it gave {} outputs, not {}", outputs.size(), node.outputs.size());
    outputs.resize(node.outputs.size());
    for (Tensor& output : outputs) output = output.converted(output.type);  // another thread may run it next
    return outputs;
}

HostRunner runnerFor(const RunnerContext& context, HostCall call) {
    if (!isHostCode(*call.node))
        return std::bind_front(&LoopRunner::run, std::make_shared<LoopRunner>(context, std::move(call)));
    return [&mutex = context.shared.hostCode, call = std::move(call)](const std::vector<Tensor>& slots, Run& run) {
        const Node& node = *call.node;
        std::vector<Tensor> inputs;
        for (const TensorId id : node.reads()) inputs.push_back(run.readBack(call.argument(id, slots)));
        return withContext([&] { return node.label(); }, [&] { return runHostCode(node, inputs, mutex); });
    };
}

/// Branches that run side by side can't share memory, so they run in turn where that is short.
void fitMemory(Schedule& schedule, const RunnerContext& context) {
    if (std::ranges::count(schedule.lanes, 0) == std::ssize(schedule.lanes)) return;
    const auto fits = [&] {
        std::size_t needed = schedule.arenaBytes;
        for (const Buffer& buffer : schedule.buffers) needed += buffer.constant ? buffer.bytes() : 0;
        return needed <= context.shared.backend.room();
    };
    bool& isShort = context.shared.isShortOfMemory;
    if (!isShort && fits()) return;
    planMemory(schedule, context.optimizations.without(Optimization::Branches));
    // For good if it helped, or the plan of a smaller shape could outgrow what was reserved for the largest.
    isShort = isShort || fits();
}

void requireReadBack(const Run& run) {
    if (!run.mayReadBack) fail("the host must read values in the middle of it, so it can't be captured in a graph");
}

}  // namespace

Tensor Run::readBack(const Tensor& tensor) {
    requireReadBack(*this);
    hasReadBack = true;
    return queue.toHost(tensor);
}

struct GraphRunner::Stage {
    Digest position;
    std::vector<TensorType> slots;
    std::vector<Guard> guards;

    std::shared_ptr<Executable> executable;
    std::vector<TensorType> results;
    std::shared_ptr<const Position> next;  ///< null in the last
    std::vector<std::size_t> carried;
    std::vector<HostRunner> calls;
};

GraphRunner::GraphRunner(const RunnerContext& context, const Graph& graph, Frontier start,
                         std::vector<TensorId> outputs)
    : context_(context),
      graph_(graph),
      outputs_(std::move(outputs)),
      start_(std::make_shared<const Position>(std::move(start))),
      stages_(mostStagesOf(graph, context.shared.morePlans)) {}

std::vector<Tensor> GraphRunner::run(const Given& given, Run& run, const Delivery& delivery) {
    std::vector<Tensor> slots;
    for (const ValueKey& key : start_->frontier.slots) slots.push_back(given(key.owner));
    for (std::shared_ptr<const Position> position = start_;;) {
        std::vector<TensorType> types;
        types.reserve(slots.size());
        for (const Tensor& slot : slots)
            types.push_back({slot.type, slot.shape(), run.narrowsOnHost ? slot.residence : Residence::Device});
        std::map<std::size_t, Tensor> onHost;
        const auto stage = stageFor(*position, types, [&](std::size_t slot) {
            const auto known = onHost.find(slot);
            return known != onHost.end() ? known->second : onHost[slot] = run.readBack(slots[slot]);
        });
        const Job job{stage->executable, std::exchange(slots, {})};
        if (stage->next) requireReadBack(run);
        std::vector<Tensor> outputs =
            stage->next ? run.queue.run(job, {Residence::Device}) : run.queue.run(job, delivery);
        if (&graph_ == &context_.shared.model.graph) run.jobs.push_back(job);
        if (!stage->next) return outputs;

        const std::vector<Tensor> sources = joined(job.inputs, outputs);
        for (const std::size_t source : stage->carried) slots.push_back(sources[source]);
        for (const HostRunner& call : stage->calls) slots = joined(slots, call(slots, run));
        position = stage->next;
    }
}

std::optional<std::vector<TensorType>> GraphRunner::resultsFor(const std::function<TensorType(TensorId)>& given) {
    struct NeedsValues : std::exception {};
    std::vector<TensorType> slots;
    for (const ValueKey& key : start_->frontier.slots) slots.push_back(given(key.owner));
    try {
        const auto stage = stageFor(*start_, slots, [](std::size_t) -> Tensor { throw NeedsValues(); });
        return stage->next ? std::nullopt : std::optional(stage->results);
    } catch (const NeedsValues&) {
        return std::nullopt;
    }
}

std::shared_ptr<const GraphRunner::Stage> GraphRunner::stageFor(const Position& position,
                                                                const std::vector<TensorType>& slots,
                                                                const SlotReader& read) {
    if (auto known = findStage(position, slots, read)) return known;
    const std::scoped_lock planning(context_.shared.planning);
    if (auto plannedMeanwhile = findStage(position, slots, read)) return plannedMeanwhile;
    auto stage = std::make_shared<const Stage>(planStage(position, slots, read));
    const std::scoped_lock lock(mutex_);
    stages_.widenTo(2 * position.segments);  // or a run would drop its own first stages
    return stages_.insert(std::move(stage));
}

std::shared_ptr<const GraphRunner::Stage> GraphRunner::findStage(const Position& position,
                                                                 const std::vector<TensorType>& slots,
                                                                 const SlotReader& read) {
    std::unique_lock lock(mutex_);
    const auto candidates =
        stages_.findAll([&](const auto& stage) { return stage->position == position.digest && stage->slots == slots; });
    lock.unlock();  // reading a guard waits for the device
    const auto holds = [&](const Guard& guard) { return identical(guard.value, read(guard.slot)); };
    const auto found =
        std::ranges::find_if(candidates, [&](const auto& stage) { return std::ranges::all_of(stage->guards, holds); });
    if (found == candidates.end()) return nullptr;
    lock.lock();
    std::ignore = stages_.find([&](const auto& stage) { return stage == *found; });
    return *found;
}

GraphRunner::Stage GraphRunner::planStage(const Position& position, const std::vector<TensorType>& slots,
                                          const SlotReader& read) const {
    limits::kSegments.require(position.segments);
    SharedByRunners& shared = context_.shared;
    Segment segment = lowerSegment({shared.model, graph_, outputs_, position.frontier, slots, read,
                                    context_.precision == Precision::Int8 ? &shared.tensorRanges : nullptr});
    Stage stage{position.digest, slots, std::move(segment.guards)};
    Schedule schedule =
        optimize(std::move(segment.program), context_.precision, context_.optimizations, shared.weightFacts);
    const bool narrows = context_.optimizations.has(Optimization::HostNarrowing) && narrowsQuickly();
    for (std::size_t slot = 0; narrows && slot < slots.size(); ++slot) {
        if (slots[slot].residence == Residence::Host) narrowInput(schedule, schedule.inputs[slot]);
    }
    fitMemory(schedule, context_);
    for (const BufferId id : schedule.outputs)
        stage.results.push_back({schedule.buffers[id].type, schedule.buffers[id].layout.shape});
    stage.executable = shared.backend.load(std::move(schedule));
    if (segment.next) stage.next = std::make_shared<const Position>(*std::move(segment.next), position.segments + 1);
    stage.carried = std::move(segment.carried);
    for (HostCall& call : segment.calls) stage.calls.push_back(runnerFor(context_, std::move(call)));
    return stage;
}

}  // namespace cv::dnn_cuda
