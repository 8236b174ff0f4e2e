#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {
namespace {

using Siblings = std::vector<const Op*>;

std::int64_t channelsOf(const Op& product) { return product.expression.shape[channelAxis(product)]; }

/// For each value, whether only products and attention read it, at once or through views. They take a slice of a
/// wider tensor at no cost, and all want the same precision.
std::vector<bool> findFactors(const Program& program, const Rewriter& rewriter) {
    std::vector<bool> factors(program.values.size());
    for (const Op& op : std::views::reverse(program.ops)) {
        factors[op.output] = std::ranges::all_of(rewriter.readers(op.output), [&](int index) {
            if (index == kCaller) return false;
            const Op& reader = program.ops[index];
            if (reader.is<Reshape>() || reader.is<Restride>()) return bool{factors[reader.output]};
            return (reader.isProduct() || reader.is<Attention>()) && !std::ranges::contains(reader.operands, op.output);
        });
    }
    return factors;
}

/// What siblings have in common. Nothing, unless it is a product whose channels each have constants of their own.
std::optional<Digest> familyOf(const Op& op, const Program& program, const WeightRanges& ranges) {
    constexpr std::int64_t kVector = 8;
    const auto* convolution = op.as<Convolution>();
    if (!op.isProduct() || (convolution != nullptr && convolution->groups > 1) || channelsOf(op) % kVector != 0)
        return std::nullopt;
    const Value& weights = program.values[op.inputs[1]];
    if (!weights.constant || op.expression.has(Opcode::Fetch)) return std::nullopt;

    const Axes others = otherAxes({channelAxis(op)}, rankOf(op.expression.shape));
    Shape ofChannel = weights.shape;
    ofChannel[convolution != nullptr ? 0 : ofChannel.size() - 2] = 1;
    const auto range = ranges.find(weights.constant->digest());
    Digester family;
    family.add(op.inputs[0], op.expression.code, pick(op.expression.shape, others), program.values[op.output].type,
               ofChannel, weights.type, range != ranges.end() && range->second);
    if (convolution != nullptr) family.add(convolution->window);
    for (const ValueId id : op.operands) {
        const Value& operand = program.values[id];
        if (!operand.constant || elementCount(pick(operand.shape, others)) != 1) return std::nullopt;
        family.add(operand.type);
    }
    return family.finish();
}

Term merged(const Siblings& siblings, DataType type, Rewriter& rewriter) {
    Op whole = *siblings.front();
    const int axis = channelAxis(whole);
    Terms parts;
    for (const Op* sibling : siblings) parts.push_back(rewriter[sibling->inputs[1]]);
    const int rowAxis = whole.is<Convolution>() ? 0 : parts[0].rank() - 2;
    const Term weights = concat(parts, rowAxis);
    whole.inputs = {rewriter[whole.inputs[0]].id(), weights.id()};
    whole.expression.shape[axis] = weights.extent(rowAxis);
    for (std::size_t slot = 0; slot < whole.operands.size(); ++slot) {
        std::ranges::transform(siblings, parts.begin(), [&](const Op* sibling) {
            return expand(flatten(rewriter[sibling->operands[slot]]), {channelsOf(*sibling)});
        });
        whole.operands[slot] = alongAxis(concat(parts, 0), axis, rankOf(whole.expression.shape)).id();
    }
    const Shape shape = whole.expression.shape;
    return weights.builder().add(std::move(whole), type, shape);
}

}  // namespace

Program mergeSiblings(const Program& program, const WeightRanges& ranges) {
    Rewriter rewriter(program);
    const std::vector<bool> factors = findFactors(program, rewriter);
    std::map<Digest, Siblings> families;
    std::unordered_map<ValueId, const Siblings*> siblingsOf;
    for (const Op& op : program.ops) {
        if (const auto family = factors[op.output] ? familyOf(op, program, ranges) : std::nullopt) {
            families[*family].push_back(&op);
            siblingsOf[op.output] = &families[*family];
        }
    }

    std::unordered_map<ValueId, Term> slices;
    return rewriter.run([&](const Op& op) {
        const auto found = siblingsOf.find(op.output);
        if (found == siblingsOf.end() || found->second->size() == 1) return rewriter.copy(op);
        if (found->second->front() == &op) {
            const Term whole = merged(*found->second, program.values[op.output].type, rewriter);
            std::int64_t end = 0;
            for (const Op* sibling : *found->second) {
                slices[sibling->output] = slice(whole, channelAxis(op), end, channelsOf(*sibling));
                end += channelsOf(*sibling);
            }
        }
        return slices.at(op.output);
    });
}

}  // namespace cv::dnn_cuda
