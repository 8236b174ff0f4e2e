#include "graph/algebra.hpp"

#include <algorithm>
#include <bit>

#include "graph/movement.hpp"
#include "support/arithmetic.hpp"
#include "support/overloaded.hpp"

namespace cv::dnn_cuda {
namespace {

std::pair<Term, Term> ofOneType(const Argument& a, const Argument& b) {
    const Term& model = a.term() != nullptr ? *a.term() : *b.term();
    std::pair terms{a.like(model), b.like(model)};
    if (terms.first.type() != terms.second.type()) {
        fail("the types {} and {} don't match", nameOf(terms.first.type()), nameOf(terms.second.type()));
    }
    return terms;
}

Term applyTo(Opcode opcode, const Terms& arguments) {
    const ScalarFunction& function = scalarFunction(opcode);
    const DataType type = arguments[0].type();
    if (function.domain != Domain::Any && isFloat(type) != (function.domain == Domain::Floats)) {
        fail("{} is not defined for {}", function.name, nameOf(type));
    }
    const bool compares = opcode == Opcode::Equal || opcode == Opcode::Less || opcode == Opcode::LessOrEqual;
    return mapInstruction({.opcode = opcode}, arguments, compares ? DataType::Bool : type);
}

}  // namespace

Term Argument::like(const Term& other) const {
    return std::visit(Overloaded{[](const Term& term) { return term; },
                                 [&](auto number) { return other.builder().scalar(other.type(), number); }},
                      value_);
}

Term mapInstruction(Instruction instruction, const Terms& operands, DataType type) {
    Shape shape;
    for (const Term& operand : operands) shape = broadcastShapes(shape, operand.shape());
    Op op{.primitive = Map{}, .expression = {.shape = shape}};
    for (const Term& operand : operands) {
        const int slot = narrow<int>(op.operands.size());
        op.operands.push_back(withRank(operand, rankOf(shape)).id());
        op.expression.code.push_back({.opcode = Opcode::Load, .type = widened(operand.type()), .operand = slot});
        instruction.arguments.push_back(slot);
    }
    instruction.type = widened(type);
    op.expression.code.push_back(std::move(instruction));
    return operands[0].builder().add(std::move(op), type, std::move(shape));
}

std::optional<Opcode> soleFunctionOf(const Op& op) {
    const std::vector<Instruction>& code = op.expression.code;
    const Opcode opcode = code.back().opcode;
    if (!op.is<Map>() || opcode < Opcode::Add || code.size() != op.operands.size() + 1) return std::nullopt;
    return opcode;
}

Term apply(Opcode opcode, const Term& x) { return applyTo(opcode, {x}); }

Term apply(Opcode opcode, const Argument& a, const Argument& b) {
    const auto [first, second] = ofOneType(a, b);
    return applyTo(opcode, {first, second});
}

Term cast(const Term& x, DataType type) {
    if (x.type() == type) return x;
    if (type == widened(type)) return mapInstruction({.opcode = Opcode::Convert}, {x}, type);
    // Spelled out, because a fused expression stores nothing that would round it.
    const Opcode rounding = type == DataType::Half ? Opcode::RoundToHalf : Opcode::RoundToBFloat16;
    return mapInstruction({.opcode = rounding}, {cast(x, DataType::Float)}, type);
}

Term bitCast(const Term& x, DataType type) {
    if (sizeOf(type) != sizeOf(x.type()) || widened(type) != type || widened(x.type()) != x.type()) {
        fail("the bits of {} can't be read as {}", nameOf(x.type()), nameOf(type));
    }
    if (!isFloat(type) && !isFloat(x.type())) return cast(x, type);
    return type == x.type() ? x : mapInstruction({.opcode = Opcode::BitCast}, {x}, type);
}

Term select(const Term& condition, const Argument& ifTrue, const Argument& ifFalse) {
    const auto [first, second] = ofOneType(ifTrue, ifFalse);
    return mapInstruction({.opcode = Opcode::Select}, {cast(condition, DataType::Bool), first, second}, first.type());
}

Term identity(Builder& builder, Opcode combiner, DataType type) {
    return visitWidest(type,
                       [&]<class T>(T) { return builder.scalar(type, std::bit_cast<T>(identityOf(combiner, type))); });
}

Term saturate(const Term& x, DataType type) {
    const auto limit = [&](Opcode combiner) { return cast(identity(x.builder(), combiner, type), x.type()); };
    return cast(clamp(x, limit(Opcode::Maximum), limit(Opcode::Minimum)), type);
}

Term reduce(Opcode combiner, const Term& x, Axes axes) {
    std::erase_if(axes, [&](int axis) { return x.extent(axis) == 1; });
    if (axes.empty()) return x;
    std::ranges::sort(axes);
    Shape shape = x.shape();
    for (const int axis : axes) shape[axis] = 1;
    if (x.count() == 0) return expand(identity(x.builder(), combiner, x.type()), shape);

    Op op{.primitive = Map{}, .expression = Expression::copy(x.type(), x.shape()), .operands = {x.id()}};
    op.expression.reducedAxes = std::move(axes);
    op.expression.code.push_back(
        {.opcode = Opcode::Reduce, .type = widened(x.type()), .arguments = {0}, .combiner = combiner});
    return x.builder().add(std::move(op), x.type(), std::move(shape));
}

Term mean(const Term& x, const Axes& axes) {
    const Term total = sum(widen(x), axes);
    const std::int64_t count = elementCount(pick(x.shape(), axes));
    return cast(total / count, x.type());
}

Term matmul(const Term& a, const Term& b) {
    if (a.rank() < 2 || b.rank() < 2 || a.extent(-1) != b.extent(-2) || a.type() != b.type()) {
        fail("can't multiply {} {} by {} {}", nameOf(a.type()), toString(a.shape()), nameOf(b.type()),
             toString(b.shape()));
    }
    const auto batchOf = [](const Term& x) { return Shape(x.shape().begin(), x.shape().end() - 2); };
    const Shape shape = joined(broadcastShapes(batchOf(a), batchOf(b)), {a.extent(-2), b.extent(-1)});
    if (a.extent(-1) == 0) return expand(a.builder().scalar(a.type(), 0.0), shape);
    const int rank = rankOf(shape);
    return a.builder().add(MatMul{}, {withRank(a, rank), swapAxes(withRank(b, rank), -1, -2)}, a.type(), shape);
}

}  // namespace cv::dnn_cuda
