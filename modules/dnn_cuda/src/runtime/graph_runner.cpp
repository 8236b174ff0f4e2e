#include "runtime/graph_runner.hpp"

#include <algorithm>

#include "ops/definition.hpp"
#include "runtime/loop_runner.hpp"
#include "support/narrowing.hpp"

namespace cv::dnn_cuda {

namespace {

std::size_t mostStagesOf(const Graph& graph) {
    constexpr std::size_t kUsual = 64;
    constexpr std::size_t kForEachHostNode = 8;
    return kUsual + kForEachHostNode * std::ranges::count_if(graph.nodes, isHostCode);
}

/// From the slots so far to the further ones.
using HostRunner = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

HostRunner runnerFor(const RunnerContext& context, HostCall call) {
    if (!isHostCode(*call.node))
        return std::bind_front(&LoopRunner::run, std::make_shared<LoopRunner>(context, std::move(call)));
    return [&backend = context.backend, call = std::move(call)](const std::vector<Tensor>& slots) {
        const Node& node = *call.node;
        std::vector<Tensor> inputs;
        for (const TensorId id : node.reads()) inputs.push_back(backend.toHost(call.argument(id, slots)));
        return withContext([&] { return node.label(); },
                           [&] {
                               std::vector<Tensor> outputs = node.definition->run(inputs);
                               if (outputs.size() < node.outputs.size())
                                   fail("it gave {} outputs, not {}", outputs.size(), node.outputs.size());
                               outputs.resize(node.outputs.size());
                               return outputs;
                           });
    };
}

}  // namespace

struct GraphRunner::Stage {
    Digest position;
    std::vector<TensorType> slots;
    std::vector<Guard> guards;

    std::shared_ptr<Executable> executable;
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
      stages_(std::make_unique<LruCache<Stage>>(mostStagesOf(graph))) {}

GraphRunner::GraphRunner(GraphRunner&&) noexcept = default;
GraphRunner::~GraphRunner() = default;

std::vector<Tensor> GraphRunner::run(const std::function<Tensor(TensorId)>& given, Residence residence) {
    std::vector<Tensor> slots;
    for (const ValueKey& key : start_->frontier.slots) slots.push_back(given(key.owner));
    lastExecutables_.clear();
    for (std::shared_ptr<const Position> position = start_;;) {
        const Stage& stage = stageFor(*position, slots);
        std::vector<Tensor> outputs = stage.executable->run(slots, stage.next ? Residence::Device : residence);
        lastExecutables_.push_back(stage.executable);
        if (!stage.next) return outputs;

        const std::vector<Tensor> sources = joined(std::exchange(slots, {}), outputs);
        for (const std::size_t source : stage.carried) slots.push_back(sources[source]);
        for (const HostRunner& call : stage.calls) slots = joined(slots, call(slots));
        position = stage.next;
    }
}

GraphRunner::Stage& GraphRunner::stageFor(const Position& position, const std::vector<Tensor>& slots) {
    std::map<std::size_t, Tensor> onHost;
    const auto readSlot = [&](std::size_t slot) -> const Tensor& {
        const auto [entry, isNew] = onHost.try_emplace(slot);
        if (isNew) entry->second = context_.backend.toHost(slots[slot]);
        return entry->second;
    };
    const auto fits = [](const TensorType& type, const Tensor& tensor) {
        return type.type == tensor.type && type.shape == tensor.shape() && type.residence == tensor.residence;
    };
    Stage* known = stages_->find([&](const Stage& stage) {
        return stage.position == position.digest && std::ranges::equal(stage.slots, slots, fits) &&
               std::ranges::all_of(stage.guards,
                                   [&](const Guard& guard) { return identical(guard.value, readSlot(guard.slot)); });
    });
    if (known != nullptr) return *known;

    Stage stage{position.digest};
    for (const Tensor& slot : slots) stage.slots.push_back({slot.type, slot.shape(), slot.residence});
    Segment segment = lowerSegment({context_.model, graph_, outputs_, position.frontier, stage.slots, readSlot});
    stage.guards = std::move(segment.guards);
    Schedule schedule =
        optimize(std::move(segment.program), context_.target, context_.optimizations, context_.weightRanges);
    const bool narrows = context_.optimizations.has(Optimization::HostNarrowing) && narrowsQuickly();
    for (std::size_t slot = 0; narrows && slot < slots.size(); ++slot) {
        if (slots[slot].residence == Residence::Host) narrowInput(schedule, schedule.inputs[slot]);
    }
    stage.executable = context_.backend.load(std::move(schedule));
    if (segment.next) stage.next = std::make_shared<const Position>(*std::move(segment.next));
    stage.carried = std::move(segment.carried);
    for (HostCall& call : segment.calls) stage.calls.push_back(runnerFor(context_, std::move(call)));
    return stages_->insert(std::move(stage));
}

}  // namespace cv::dnn_cuda
