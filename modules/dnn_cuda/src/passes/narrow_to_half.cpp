#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "graph/index_space.hpp"
#include "passes/passes.hpp"
#include "support/arithmetic.hpp"
#include "support/parallel.hpp"

// FP16 is for what tensor cores read, and for the feature maps on the way there. Everything else keeps FP32:
// inputs, outputs, masks, the logits of a softmax, and whatever is decoded after the last product.
namespace cv::dnn_cuda {
namespace {

bool spansHalf(const Tensor& weights) {
    // Below this, all of the weights would be subnormal, or nearly.
    constexpr float kSmallest = 0x1p-11F;
    float largest = 0;
    BlockWalker walker(IndexSpace{weights.shape(), {weights.layout.strides}}.select(weights.layout.axisOrder()));
    std::array<float, BlockWalker::kBlock> block{};
    walker.restart({weights.layout.offset});
    while (const std::size_t count = walker.next()) {
        weights.read(walker.offsets(0), block.data());
        for (const float value : std::span(block).first(count)) largest = std::max(largest, std::abs(value));
    }
    return largest <= kernels::Half::kLargest && (largest >= kSmallest || largest == 0);
}

bool isFloatProduct(const Program& program, const Op& op) {
    return op.isProduct() && program.values[op.inputs[1]].type == DataType::Float;
}

/// Sets of values that may come to share a buffer, and so must have one type.
class Aliases {
public:
    explicit Aliases(const Program& program) : parent_(program.values.size()), pinned_(parent_.size()) {
        std::ranges::iota(parent_, 0);
        for (std::size_t id = 0; id < parent_.size(); ++id) {
            pinned_[id] = program.values[id].producer < 0 || program.values[id].type != DataType::Float;
        }
        for (const ValueId output : program.outputs) pinned_[output] = true;
        for (const Op& op : program.ops) {
            if (op.is<Restride>() || op.is<Reshape>()) join(op.output, op.inputs[0]);
        }
        for (const Op& op : program.ops) {
            // A pinned part is copied into the whole, which converts it.
            for (const ValueId part : op.inputs) {
                if (op.is<Concat>() && !isPinned(part)) join(op.output, part);
            }
        }
    }

    ValueId find(ValueId value) {
        while (parent_[value] != value) value = parent_[value] = parent_[parent_[value]];
        return value;
    }
    bool isPinned(ValueId value) { return pinned_[find(value)]; }

private:
    void join(ValueId a, ValueId b) {
        const bool pinned = isPinned(a) || isPinned(b);
        parent_[find(a)] = find(b);
        pinned_[find(b)] = pinned;
    }

    std::vector<ValueId> parent_;
    std::vector<bool> pinned_;
};

bool isSoftmax(const Op& op) { return op.expression.has(Opcode::Exp) && op.reduces(); }

bool makesFeatureMap(const Op& op) {
    const Pool* pool = op.as<Pool>();
    return op.is<Convolution>() || (pool != nullptr && pool->kind != Pool::Kind::ArgMax);
}

/// What is done with a set of aliases.
struct Uses {
    bool multiplied = false;
    bool featureMap = false;
    bool logits = false;
};

/// Whether an op reads its first inputs in FP16, and how many of them.
std::size_t halfFactorsOf(const Op& op, const Program& program, const WeightRanges& ranges, Aliases& aliases) {
    if (op.is<Attention>()) return 3;
    if (!isFloatProduct(program, op)) return 0;
    const std::optional<Constant>& weights = program.values[op.inputs[1]].constant;
    return (weights ? ranges.at(weights->digest()) : !aliases.isPinned(op.inputs[1])) ? 2 : 0;
}

/// By set of aliases.
std::vector<Uses> findUses(const Program& program, const WeightRanges& ranges, Aliases& aliases) {
    std::vector<Uses> uses(program.values.size());
    std::vector<bool> leadsToProduct(uses.size());
    for (const Op& op : std::views::reverse(program.ops)) {
        for (const ValueId read : op.reads()) {
            if (op.isProduct() || op.is<Attention>() || leadsToProduct[op.output]) leadsToProduct[read] = true;
            if (isSoftmax(op)) uses[aliases.find(read)].logits = true;
        }
        if (makesFeatureMap(op) && leadsToProduct[op.output]) uses[aliases.find(op.output)].featureMap = true;
        for (const ValueId factor : std::span(op.inputs).first(halfFactorsOf(op, program, ranges, aliases)))
            uses[aliases.find(factor)].multiplied = true;
    }
    return uses;
}

/// They become values of their own, since others may read the same constants in FP32.
void narrowWeights(Program& program, const WeightRanges& ranges) {
    std::unordered_map<ValueId, ValueId> narrowed;
    for (Op& op : program.ops) {
        if (!isFloatProduct(program, op)) continue;
        const Value weights = program.values[op.inputs[1]];
        if (!weights.constant || !ranges.at(weights.constant->digest())) continue;
        const auto [copy, isNew] = narrowed.try_emplace(op.inputs[1], narrow<ValueId>(program.values.size()));
        if (isNew) program.values.push_back({DataType::Half, weights.shape, weights.constant, -1, true});
        op.inputs[1] = copy->second;
    }
}

}  // namespace

bool suitsHalf(const Constant& weights, WeightRanges& ranges) {
    if (!ranges.contains(weights.digest())) ranges[weights.digest()] = spansHalf(weights.tensor());
    return ranges.at(weights.digest());
}

void measureWeights(const Program& program, WeightRanges& ranges) {
    std::vector<Constant> unknown;
    for (const Op& op : program.ops) {
        if (!isFloatProduct(program, op)) continue;
        const std::optional<Constant>& weights = program.values[op.inputs[1]].constant;
        if (weights && !ranges.contains(weights->digest())) unknown.push_back(*weights);
    }
    std::vector<char> suits(unknown.size());
    parallelFor(unknown.size(), [&](std::size_t i) { suits[i] = static_cast<char>(spansHalf(unknown[i].tensor())); });
    for (std::size_t i = 0; i < unknown.size(); ++i) ranges[unknown[i].digest()] = suits[i] != 0;
}

void narrowToHalf(Program& program, WeightRanges& ranges) {
    measureWeights(program, ranges);
    Aliases aliases(program);
    const std::vector<Uses> uses = findUses(program, ranges, aliases);
    narrowWeights(program, ranges);
    for (ValueId id = 0; id < std::ssize(uses); ++id) {
        const auto [multiplied, featureMap, logits] = uses[aliases.find(id)];
        if (aliases.isPinned(id) || !(multiplied || (featureMap && !logits))) continue;
        program.values[id].type = DataType::Half;
        program.values[id].narrowed = true;
    }
}

}  // namespace cv::dnn_cuda
