#include <algorithm>
#include <ranges>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {
namespace {

bool rearranges(const Op& op, const Shape& source) {
    const auto* moved = op.as<Restride>();
    return moved != nullptr ? moved->view.isRearrangement(source) : op.is<Reshape>();
}

/// `operand`, which broadcasts against the output of a rearrangement, made to broadcast against its source.
std::optional<Term> undo(const Op& rearrangement, const Shape& source, Term operand) {
    Shape full = rearrangement.expression.shape;
    if (const auto* moved = rearrangement.as<Restride>()) {
        const Axes order = moved->view.appliedTo(Layout::contiguous(source)).axisOrder();
        operand = transpose(operand, order);
        full = pick(full, order);
    }
    const auto layout =
        Layout{full, Layout::contiguous(operand.shape()).broadcastStrides(operand.rank())}.reshaped(source);
    if (!layout) return std::nullopt;
    Shape shape = source;
    for (int axis = 0; axis < rankOf(shape); ++axis) {
        if (layout->strides[axis] == 0) shape[axis] = 1;
    }
    return reshape(operand, shape);
}

/// The map, computed in front of the rearrangements that lead to operand `lead`, as far as the others allow.
Term hoisted(Op map, DataType type, const Terms& operands, std::size_t lead, int movesLeft = kMostMoves) {
    Builder& builder = operands[lead].builder();
    const Shape shape = operands[lead].shape();
    const Op* before = operands[lead].producer();
    if (movesLeft > 0 && before != nullptr && before->onlyMovesData()) {
        const Term source(builder, before->inputs[0]);
        Terms undone;
        for (std::size_t i = 0; i < operands.size() && rearranges(*before, source.shape()); ++i) {
            if (const auto operand = i == lead ? source : undo(*before, source.shape(), operands[i]))
                undone.push_back(*operand);
        }
        if (undone.size() == operands.size()) {
            const Term result = hoisted(std::move(map), type, undone, lead, movesLeft - 1);
            return before->is<Reshape>() ? reshape(result, shape) : restride(result, before->as<Restride>()->view);
        }
    }
    map.expression.shape = shape;
    std::ranges::transform(operands, map.operands.begin(), &Term::id);
    return builder.add(std::move(map), type, shape);
}

/// For each value, whether only pointwise maps of its own shape read it, at once or after rearrangements.
std::vector<bool> findMapFeeders(const Program& program, const Rewriter& rewriter) {
    std::vector<bool> feedsMaps(program.values.size());
    for (const Op& op : std::views::reverse(program.ops)) {
        const Shape& shape = program.values[op.output].shape;
        const std::vector<int>& readers = rewriter.readers(op.output);
        feedsMaps[op.output] = std::ranges::all_of(readers, [&](int index) {
            if (index == kCaller) return false;
            const Op& reader = program.ops[index];
            if (rearranges(reader, shape)) return readers.size() == 1 && feedsMaps[reader.output];
            return reader.isPointwise() && reader.expression.shape == shape;
        });
    }
    return feedsMaps;
}

}  // namespace

Program hoistMaps(const Program& program) {
    Rewriter rewriter(program);
    const std::vector<bool> feedsMaps = findMapFeeders(program, rewriter);
    // Old values that are computed for maps alone, and can take them on.
    std::vector<bool> hosts(program.values.size());
    return rewriter.run([&](const Op& op) {
        hosts[op.output] = feedsMaps[op.output] && (!op.onlyMovesData() || (!op.is<Concat>() && hosts[op.inputs[0]]));
        if (op.isPointwise()) {
            const Terms operands = rewriter.termsOf(op.operands);
            // A gather, such as a resize, takes the map where it is, and would need a copy to follow it.
            const bool isHosted = std::ranges::any_of(op.operands, [&](ValueId operand) {
                return hosts[operand] && program.producerOf(operand)->expression.has(Opcode::Fetch);
            });
            for (std::size_t lead = 0; lead < operands.size() && !isHosted; ++lead) {
                const Op* before = operands[lead].producer();
                if (hosts[op.operands[lead]] && before != nullptr && before->onlyMovesData()) {
                    return hoisted(op, program.values[op.output].type, operands, lead);
                }
            }
        }
        return rewriter.copy(op);
    });
}

}  // namespace cv::dnn_cuda
