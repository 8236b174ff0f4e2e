#include "ops/segment.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "graph/quantization.hpp"
#include "ops/definition.hpp"
#include "ops/operator_table.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda {
namespace {

/// Thrown through a lowering that needs data which only running the segment can give.
struct Blocked : std::exception {};

class SegmentLowerer final : public Surroundings {
public:
    explicit SegmentLowerer(const SegmentRequest& request) : request_(request), agenda_(*request.frontier.agenda) {
        for (const auto& [key, constant] : request.frontier.constants) known_[key] = builder_.constant(constant);
        const std::set inputs(request.model.graph.inputs.begin(), request.model.graph.inputs.end());
        for (std::size_t slot = 0; slot < request.slots.size(); ++slot) {
            const ValueKey key = request.frontier.slots[slot];
            const Term term = builder_.input(request.slots[slot].type, request.slots[slot].shape);
            slotOf_[term.id()] = slot;
            // OpenCV has fewer types than ONNX, so a caller's blob may not have the declared one.
            const bool isInput = key.ordinal < 0 && inputs.contains(key.owner);
            known_[key] = isInput ? cast(term, request.model.tensors[key.owner].type.value_or(term.type())) : term;
        }
    }

    Segment run() && {
        const Frontier& frontier = request_.frontier;
        Frontier next{frontier.agenda, frontier.reached};
        const auto visit = [&](int index) {
            if (!tryToLower(index)) next.pendingNodes.push_back(index);
        };
        std::ranges::for_each(frontier.pendingNodes, visit);
        // Looking ahead gathers blocked nodes into one segment. Without a bound, each of a chain would pass all the
        // rest.
        constexpr std::size_t kWaitingForEachBlocked = 64;
        while (next.reached < agenda_.nodes.size() &&
               next.pendingNodes.size() <= kWaitingForEachBlocked * blockedNodes_)
            visit(agenda_.nodes[next.reached++]);
        if (next.pendingNodes.empty()) {
            std::ranges::for_each(request_.outputs, std::bind_front(&SegmentLowerer::admit, this));
            segment_.program = builder_.finish(termsOf(request_.outputs));
        } else {
            cut(std::move(next));
        }
        return std::move(segment_);
    }

    Tensor read(const Term& term) override {
        limits::kDecidingElements.require(term.count());
        const Term kept = keep(term);
        if (const Constant* constant = kept.constant()) return constant->tensor();
        const auto slot = slotOf_.find(kept.id());
        if (slot == slotOf_.end()) throw Blocked();
        const Tensor value = request_.readSlot(slot->second);
        return segment_.guards.emplace_back(Guard{slot->second, value.converted(value.type)}).value;
    }

    Term keep(const Term& term) override { return known_.try_emplace(nextKey(), term).first->second; }

    Terms inlineGraph(const Graph& graph, const Terms& inputs) override {
        if (inputs.size() != graph.inputs.size())
            fail("its subgraph takes {} inputs, not {}", graph.inputs.size(), inputs.size());
        for (std::size_t i = 0; i < inputs.size(); ++i) known_[{graph.inputs[i]}] = inputs[i];
        for (const auto& [id, constant] : graph.initializers) known_[{id}] = builder_.constant(constant);
        for (const Node& node : graph.nodes) lower(node);
        return termsOf(graph.outputs);
    }

    Terms callHost(const Node& node) override {
        BlockedCall blocked{&node};
        for (const TensorId id : node.reads()) {
            keep(known_.at({id}));
            blocked.arguments[id] = {node_, ordinal_ - 1};
        }
        Terms results;
        for (std::size_t i = 0; i < node.outputs.size(); ++i) {
            blocked.results.push_back(nextKey());
            if (const auto found = known_.find(blocked.results.back()); found != known_.end())
                results.push_back(found->second);
        }
        if (results.size() == node.outputs.size()) return results;
        calls_.push_back(std::move(blocked));
        throw Blocked();
    }

private:
    struct BlockedCall {
        const Node* node;
        std::map<TensorId, ValueKey> arguments;
        std::vector<ValueKey> results;
    };

    ValueKey nextKey() { return {node_, ordinal_++}; }

    [[nodiscard]] Terms termsOf(const std::vector<TensorId>& ids) const {
        Terms terms;
        for (const TensorId id : ids) terms.push_back(known_.at({id}));
        return terms;
    }

    /// Whether the tensor is known. An initializer enters when it is first asked for.
    bool admit(TensorId id) {
        if (known_.contains({id})) return true;
        const auto found = agenda_.initializers.find(id);
        if (found == agenda_.initializers.end()) return false;
        known_[{id}] = builder_.constant(found->second);
        return true;
    }

    bool tryToLower(int index) {
        const Node& node = request_.graph.nodes[index];
        if (!std::ranges::all_of(node.reads(), [&](TensorId id) { return admit(id); })) return false;
        node_ = index;
        ordinal_ = 0;
        try {
            lower(node);
            return true;
        } catch (const Blocked&) {
            ++blockedNodes_;
            return false;
        }
    }

    Terms resultsOf(Ctx c) {
        const Node& node = c.node();
        if (node.definition) return isHostCode(node) ? callHost(node) : node.definition->lower(c);
        const Operator* row = findOperator(node.op);
        if (row == nullptr) fail("the operator is not supported");
        return row->lower(c).terms;
    }

    [[nodiscard]] Term asRead(TensorId id) const {
        const Term& term = known_.at({id});
        if (request_.quantized == nullptr || term.type() != DataType::Float) return term;
        const auto found = request_.quantized->find(id);
        return found == request_.quantized->end() ? term
                                                  : roundedToSteps(term, found->second.lowest, found->second.highest);
    }

    void lower(const Node& node) {
        builder_.setOrigin(node.name);
        OptionalTerms inputs;
        for (const TensorId id : node.inputs)
            inputs.push_back(id == kAbsent ? std::nullopt : std::optional(asRead(id)));
        withContext([&] { return node.label(); },
                    [&] {
                        builder_.budget().spendOnOperation();
                        const Terms results = resultsOf(NodeContext(node, std::move(inputs), builder_, *this));
                        for (std::size_t i = 0; i < node.outputs.size(); ++i) {
                            if (node.outputs[i] == kAbsent) continue;
                            if (i >= results.size()) fail("output {} is not supported", i);
                            known_[{node.outputs[i]}] = results[i];
                            std::ignore = asRead(node.outputs[i]);  // rounded here, so that it travels as bytes
                        }
                    });
    }

    [[nodiscard]] std::vector<ValueKey> neededAfter(const Frontier& next) const {
        std::set<TensorId> awaited;
        for (const int index : next.pendingNodes) awaited.insert_range(request_.graph.nodes[index].reads());
        const auto isNeeded = [&](const ValueKey& key) {
            if (key.ordinal >= 0) return std::ranges::binary_search(next.pendingNodes, key.owner);
            const auto last = agenda_.lastReaders.find(key.owner);
            return awaited.contains(key.owner) || (last != agenda_.lastReaders.end() && last->second >= next.reached);
        };
        return known_ | std::views::keys | std::views::filter(isNeeded) | std::ranges::to<std::vector>();
    }

    void cut(Frontier next) {
        Terms outputs;
        auto sources = slotOf_;
        for (const ValueKey& key : neededAfter(next)) {
            const Term& term = known_.at(key);
            if (const Constant* constant = term.constant()) {
                next.constants.emplace(key, *constant);
                continue;
            }
            const auto [source, isNew] = sources.try_emplace(term.id(), request_.slots.size() + outputs.size());
            if (isNew) outputs.push_back(term);
            next.slots.push_back(key);
            segment_.carried.push_back(source->second);
        }
        for (const BlockedCall& blocked : calls_) {
            HostCall& call = segment_.calls.emplace_back(HostCall{blocked.node});
            for (const auto& [id, key] : blocked.arguments) {
                if (next.constants.contains(key)) {
                    call.arguments.emplace(id, next.constants.at(key));
                } else {
                    call.arguments.emplace(
                        id, narrow<std::size_t>(std::ranges::find(next.slots, key) - next.slots.begin()));
                }
            }
            next.slots = joined(std::move(next.slots), blocked.results);
        }

        segment_.next = std::move(next);
        segment_.program = builder_.finish(outputs);
    }

    const SegmentRequest& request_;
    const Agenda& agenda_;
    Builder builder_;
    std::map<ValueKey, Term> known_;
    std::unordered_map<ValueId, std::size_t> slotOf_;
    std::vector<BlockedCall> calls_;
    std::size_t blockedNodes_ = 0;
    int node_ = 0;
    int ordinal_ = 0;
    Segment segment_;
};

Agenda agendaFor(const Graph& graph, const std::vector<TensorId>& outputs) {
    Agenda agenda;
    std::set<TensorId> needed(outputs.begin(), outputs.end());
    const auto isNeeded = [&](TensorId id) { return needed.contains(id); };
    for (int index = narrow<int>(graph.nodes.size()) - 1; index >= 0; --index) {
        if (std::ranges::none_of(graph.nodes[index].outputs, isNeeded)) continue;
        agenda.nodes.push_back(index);
        needed.insert_range(graph.nodes[index].reads());
    }
    std::ranges::reverse(agenda.nodes);
    for (std::size_t place = 0; place < agenda.nodes.size(); ++place) {
        for (const TensorId id : graph.nodes[agenda.nodes[place]].reads()) agenda.lastReaders[id] = place;
    }
    for (const TensorId id : outputs) agenda.lastReaders[id] = agenda.nodes.size();
    agenda.initializers.insert_range(graph.initializers);
    return agenda;
}

}  // namespace

Frontier Frontier::start(const Graph& graph, const std::vector<TensorId>& given, const std::vector<TensorId>& outputs) {
    Frontier frontier{std::make_shared<const Agenda>(agendaFor(graph, outputs))};
    for (const TensorId id : given) {
        if (frontier.agenda->lastReaders.contains(id)) frontier.slots.push_back({id});
    }
    return frontier;
}

Digest Frontier::digest() const {
    Digester digester;
    digester.add(reached, pendingNodes, slots);
    for (const auto& [key, constant] : constants) digester.add(key, constant.digest());
    return digester.finish();
}

Tensor HostCall::argument(TensorId id, const std::vector<Tensor>& slots) const {
    const auto& source = arguments.at(id);
    if (const auto* slot = std::get_if<std::size_t>(&source)) return slots[*slot];
    return std::get<Constant>(source).tensor().contiguous();
}

Segment lowerSegment(const SegmentRequest& request) { return SegmentLowerer(request).run(); }

}  // namespace cv::dnn_cuda
