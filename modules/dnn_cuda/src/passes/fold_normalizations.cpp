#include <algorithm>
#include <bit>
#include <ranges>
#include <unordered_set>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/patterns.hpp"
#include "passes/rewriter.hpp"
#include "support/arithmetic.hpp"

// With V = gain * W, a layer normalisation times W is (x V - mean(x) * sum(V)) / deviation(x) + shift W. A product has
// each row of x at hand anyway, so it can find the mean and the deviation itself.
namespace cv::dnn_cuda {
namespace {

/// (rows - their mean, if centred) / sqrt(the mean square of that + epsilon) * gain + shift
struct Normalization {
    Term rows;
    bool centred = false;
    double epsilon = 0;
    std::optional<Term> gain, shift;
};

/// What `x` is the mean of, along the last axis.
std::optional<Term> averaged(const Term& x) {
    const auto rows = applies(x, Opcode::Divide) ? reducedRows(operandOf(x, 0), Opcode::Add) : std::nullopt;
    return rows && numberOf(operandOf(x, 1)) == rows->extent(-1) ? rows : std::nullopt;
}

std::optional<Normalization> asDividedByDeviation(const Term& x, const Term& deviation) {
    const auto padded =
        applies(deviation, Opcode::Sqrt) ? withConstant(operandOf(deviation, 0), Opcode::Add) : std::nullopt;
    const auto squares = padded ? averaged(padded->first) : std::nullopt;
    const double epsilon = padded ? numberOf(padded->second).value_or(0) : 0;
    if (!squares || epsilon <= 0 || squares->id() != (x * x).id()) return std::nullopt;
    const auto rows = applies(x, Opcode::Subtract) ? averaged(operandOf(x, 1)) : std::nullopt;
    const bool centred = rows && rows->id() == operandOf(x, 0).id();
    return Normalization{centred ? *rows : x, centred, epsilon};
}

std::optional<Normalization> asStandardized(const Term& x) {
    if (applies(x, Opcode::Divide)) return asDividedByDeviation(operandOf(x, 0), operandOf(x, 1));
    for (std::size_t side = 0; side < 2 && applies(x, Opcode::Multiply); ++side) {
        const Term factor = operandOf(x, side);
        if (applies(factor, Opcode::Divide) && numberOf(operandOf(factor, 0)) == 1)
            return asDividedByDeviation(operandOf(x, 1 - side), operandOf(factor, 1));
    }
    return std::nullopt;
}

/// Takes `function` with a constant for each column off `x`, and returns that constant.
std::optional<Term> peel(Term& x, Opcode function) {
    const auto parts = withConstant(x, function);
    if (!parts || parts->first.shape() != x.shape() || parts->second.count() != x.extent(-1) ||
        parts->second.extent(-1) != x.extent(-1)) {
        return std::nullopt;
    }
    x = parts->first;
    return flatten(parts->second);
}

/// Or too far behind moves to tell.
bool isGiven(Term x) {
    for (int moves = 0; moves < kMostMoves && x.producer() != nullptr; ++moves, x = inputOf(x, 0)) {
        if (!x.producer()->onlyMovesData()) return false;
    }
    return true;
}

std::optional<Normalization> asNormalization(Term x, int movesLeft = kMostMoves) {
    if (const Op* op = x.producer(); op != nullptr && op->onlyMovesData()) {
        auto found = movesLeft > 0 && keepsRows(*op, inputOf(x, 0).shape())
                         ? asNormalization(inputOf(x, 0), movesLeft - 1)
                         : std::nullopt;
        if (found)
            found->rows =
                op->is<Reshape>() ? reshape(found->rows, x.shape()) : restride(found->rows, op->as<Restride>()->view);
        return found;
    }
    const std::optional<Term> shift = peel(x, Opcode::Add);
    const std::optional<Term> gain = peel(x, Opcode::Multiply);
    const std::optional<Normalization> found = asStandardized(x);
    // A caller's data may lie far from zero, and must be normalised before FP16 can hold it.
    if (!found || isGiven(found->rows)) return std::nullopt;
    return Normalization{found->rows, found->centred, found->epsilon, gain, shift};
}

/// The product of the standardised rows. `weights` is (1..., columns, depth).
Term standardizedProduct(const Normalization& normalization, const Term& weights, const Shape& shape) {
    Op op{MatMul{}, {normalization.rows.id(), weights.id()}, Expression::result(DataType::Float, shape)};
    const auto emit = [&](Opcode opcode, std::vector<int> arguments = {}, double literal = 0) {
        op.expression.code.push_back(
            {.opcode = opcode, .arguments = std::move(arguments), .literal = std::bit_cast<Word>(literal)});
        return narrow<int>(op.expression.code.size()) - 1;
    };
    const auto number = [&](double value) { return emit(Opcode::Literal, {}, value); };
    const int share = number(1.0 / static_cast<double>(weights.extent(-1)));
    int product = 0;
    int variance = emit(Opcode::Multiply, {emit(Opcode::RowSquares), share});
    if (normalization.centred) {
        // Of the weights as they are stored, so that a constant row cancels.
        const Term sums = sum(widen(cast(weights, DataType::Half)), {weights.rank() - 1});
        op.operands = {alongAxis(sums, -1, weights.rank()).id()};
        const int mean = emit(Opcode::Multiply, {emit(Opcode::RowSum), share});
        product = emit(Opcode::Subtract, {product, emit(Opcode::Multiply, {mean, emit(Opcode::Load)})});
        variance = emit(Opcode::Subtract, {variance, emit(Opcode::Multiply, {mean, mean})});
        variance = emit(Opcode::Maximum, {variance, number(0)});
    }
    const int scale = emit(Opcode::InverseSqrt, {emit(Opcode::Add, {variance, number(normalization.epsilon)})});
    emit(Opcode::Multiply, {product, scale});
    return weights.builder().add(std::move(op), DataType::Float, shape);
}

/// The same for a large product, which would find each row's moments again for every block of columns. A step of its
/// own finds the deviations, and weights that are centred cancel the mean.
Term rescaledProduct(const Normalization& normalization, const Term& weights, const Shape& shape) {
    const auto centre = [&](const Term& x) { return normalization.centred ? x - mean(x, {x.rank() - 1}) : x; };
    const Term rows = centre(normalization.rows);
    const Term scale = apply(Opcode::InverseSqrt, mean(rows * rows, {rows.rank() - 1}) + normalization.epsilon);
    return weights.builder().add(MatMul{}, {normalization.rows, centre(weights)}, DataType::Float, shape) * scale;
}

Term folded(const Normalization& normalization, const Term& weights, const Shape& shape) {
    constexpr double kLarge = 5e9;
    const bool isLarge = static_cast<double>(elementCount(shape)) * static_cast<double>(weights.extent(-1)) > kLarge;
    const Term y = (isLarge ? rescaledProduct : standardizedProduct)(
        normalization, normalization.gain ? weights * *normalization.gain : weights, shape);
    return normalization.shift ? y + matmul(unsqueeze(*normalization.shift, 0), swapAxes(weights, -1, -2)) : y;
}

bool canFoldInto(const Op& op, const Program& program) {
    if (!op.is<MatMul>()) return false;
    const Value& weights = program.values[op.inputs[1]];
    const std::int64_t depth = weights.shape.back();
    return weights.constant && weights.type == DataType::Float &&
           elementCount(weights.shape) == op.expression.shape.back() * depth;
}

/// For each value, whether it need never be stored if the products that read it fold it.
std::vector<bool> findFoldable(const Program& program, const Rewriter& rewriter) {
    std::vector<bool> foldable(program.values.size());
    for (const Op& op : std::views::reverse(program.ops)) {
        foldable[op.output] = std::ranges::all_of(rewriter.readers(op.output), [&](int index) {
            if (index == kCaller) return false;
            const Op& reader = program.ops[index];
            return keepsRows(reader, op.expression.shape) ? bool{foldable[reader.output]}
                                                          : canFoldInto(reader, program);
        });
    }
    for (const Op& op : program.ops) {
        if (op.onlyMovesData() && !foldable[op.inputs[0]]) foldable[op.output] = false;
    }
    return foldable;
}

}  // namespace

Program foldNormalizations(const Program& program, WeightRanges& ranges) {
    Rewriter rewriter(program);
    const std::vector<bool> foldable = findFoldable(program, rewriter);
    std::unordered_set<ValueId> products;
    Program result = rewriter.run([&](const Op& op) {
        const bool folds = op.is<MatMul>() && foldable[op.inputs[0]];
        if (const auto normalization = folds ? asNormalization(rewriter[op.inputs[0]]) : std::nullopt) {
            const Term y = folded(*normalization, rewriter[op.inputs[1]], op.expression.shape);
            products.insert(y.id());
            return y;
        }
        // The product's own bias joins that of the shift.
        const Term copy = rewriter.copy(op);
        const auto biased = withConstant(copy, Opcode::Add);
        const auto shifted =
            biased && products.contains(biased->first.id()) ? withConstant(biased->first, Opcode::Add) : std::nullopt;
        return shifted ? shifted->first + (shifted->second + biased->second) : copy;
    });
    measureWeights(result, ranges);
    const bool allInHalf = std::ranges::all_of(result.ops, [&](const Op& op) {
        return !op.expression.has(Opcode::RowSquares) ||
               suitsHalf(result.values[op.inputs[1]].constant.value(), ranges);
    });
    return allInHalf ? result : program;
}

}  // namespace cv::dnn_cuda
