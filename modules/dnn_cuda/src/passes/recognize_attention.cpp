#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/patterns.hpp"
#include "passes/rewriter.hpp"
#include "support/arithmetic.hpp"

// Works on primitives, so it finds attention however the model spells it: as one operator or many, with the scale
// on the scores, the queries or the keys, and with masks added or selected.
namespace cv::dnn_cuda {
namespace {

/// `x` as a term times a number, if it is one.
std::optional<std::pair<Term, double>> asScaled(const Term& x) {
    const bool divides = applies(x, Opcode::Divide);
    if (!divides && !applies(x, Opcode::Multiply)) return std::nullopt;
    if (const auto number = numberOf(operandOf(x, 1)))
        return std::pair(operandOf(x, 0), divides ? 1 / *number : *number);
    if (const auto number = numberOf(operandOf(x, 0)); number && !divides) return std::pair(operandOf(x, 1), *number);
    return std::nullopt;
}

/// Takes a factor out of queries or keys, from behind views too.
Term withoutScale(const Term& x, double& scale) {
    if (const auto* moved = x.producer() != nullptr ? x.producer()->as<Restride>() : nullptr)
        return restride(withoutScale(inputOf(x, 0), scale), moved->view);
    const auto scaled = asScaled(x);
    if (!scaled) return x;
    scale *= scaled->second;
    return scaled->first;
}

Shape matrixOf(const Term& x) { return {x.shape().end() - std::min(x.rank(), 2), x.shape().end()}; }

/// From behind reshapes of the axes in front of the last two.
Term unreshaped(Term x) {
    while (isReshaped(x) && matrixOf(inputOf(x, 0)) == matrixOf(x)) x = inputOf(x, 0);
    return x;
}

/// scale * product + bias
struct Scores {
    Term product;
    double scale = 1;
    std::optional<Term> bias;

    /// `term`, which broadcasts against `of`, made to broadcast against the product.
    [[nodiscard]] Term aligned(const Term& term, const Term& of) const {
        return of.shape() == product.shape() ? term : reshape(expand(term, of.shape()), product.shape());
    }
};

std::optional<Scores> asScores(const Term& given, int depthLeft = 8) {
    // What is added to a score this low no longer changes it.
    constexpr double kMasked = -1e30;
    const Term x = unreshaped(given);
    if (x.producer() == nullptr || depthLeft == 0) return std::nullopt;
    if (x.producer()->is<MatMul>()) return Scores{x};
    const auto behind = [&](const Term& term) {
        return term.shape() == x.shape() ? asScores(term, depthLeft - 1) : std::nullopt;
    };
    if (const auto scaled = asScaled(x)) {
        const auto scores = behind(scaled->first);
        return scores && !scores->bias ? std::optional(Scores{scores->product, scores->scale * scaled->second})
                                       : std::nullopt;
    }
    for (std::size_t side = 0; side < 2; ++side) {
        if (auto scores = applies(x, Opcode::Add) ? behind(operandOf(x, side)) : std::nullopt) {
            const Term more = scores->aligned(operandOf(x, 1 - side), x);
            scores->bias = scores->bias ? *scores->bias + more : more;
            return scores;
        }
        const bool masks = applies(x, Opcode::Select) && numberOf(operandOf(x, 2 - side)).value_or(0) <= kMasked;
        if (auto scores = masks ? behind(operandOf(x, 1 + side)) : std::nullopt) {
            const Term condition = scores->aligned(operandOf(x, 0), x);
            scores->bias =
                select(side == 0 ? condition : ~condition, scores->bias ? Argument(*scores->bias) : Argument(0),
                       reshape(operandOf(x, 2 - side), {}));
            return scores;
        }
    }
    return std::nullopt;
}

bool reducesLastAxis(const Term& total, Opcode combiner, const Term& of) {
    const std::optional<Term> rows = reducedRows(total, combiner);
    return rows && rows->id() == of.id();
}

/// What `x` is the softmax of, along the last axis.
std::optional<Term> logitsOf(const Term& x) {
    if (!applies(x, Opcode::Divide) || !applies(operandOf(x, 0), Opcode::Exp)) return std::nullopt;
    const Term shifted = operandOf(operandOf(x, 0), 0);
    const bool matches = reducesLastAxis(operandOf(x, 1), Opcode::Add, operandOf(x, 0)) &&
                         applies(shifted, Opcode::Subtract) &&
                         reducesLastAxis(operandOf(shifted, 1), Opcode::Maximum, operandOf(shifted, 0));
    return matches ? std::optional(operandOf(shifted, 0)) : std::nullopt;
}

/// PyTorch follows a masked softmax with where(isnan(p), 0, p), for the rows that are masked whole.
bool zeroesNan(const Term& x) {
    if (!applies(x, Opcode::Select) || numberOf(operandOf(x, 1)) != 0) return false;
    const Term kept = operandOf(x, 2);
    return operandOf(x, 0).id() == (~equal(kept, kept)).id();
}

std::optional<Term> asAttention(const Term& weights, const Term& transposedValues, const Shape& shape) {
    const bool maskedRowsAreZero = zeroesNan(weights);
    const auto logits = logitsOf(unreshaped(maskedRowsAreZero ? operandOf(weights, 2) : weights));
    auto scores = logits && weights.type() == DataType::Float ? asScores(*logits) : std::nullopt;
    if (!scores || scores->product.shape() != weights.shape()) return std::nullopt;
    if (std::max(inputOf(scores->product, 0).extent(-1), shape.back()) > Attention::kDeepest) return std::nullopt;

    Terms inputs{withoutScale(inputOf(scores->product, 0), scores->scale),
                 withoutScale(inputOf(scores->product, 1), scores->scale), swapAxes(transposedValues, -1, -2)};
    for (Term& input : inputs) input = padAxis(input, -1, 0, roundUp(input.extent(-1), 8) - input.extent(-1), 0);
    Shape padded = shape;
    padded.back() = inputs[2].extent(-1);
    if (scores->bias) inputs.push_back(withRank(*scores->bias, weights.rank()));
    const Attention attention{static_cast<float>(scores->scale), maskedRowsAreZero};
    return slice(weights.builder().add(attention, inputs, weights.type(), padded), -1, 0, shape.back());
}

}  // namespace

Program recognizeAttention(const Program& program) {
    Rewriter rewriter(program);
    return rewriter.run([&](const Op& op) {
        if (!op.is<MatMul>()) return rewriter.copy(op);
        // With the weights as the second factor, the product is attention transposed.
        Shape shape = op.expression.shape;
        for (const int side : {0, 1}) {
            // If others read the weights too, they must be stored anyway.
            if (rewriter.readers(op.inputs[side]).size() == 1) {
                if (const auto attention = asAttention(rewriter[op.inputs[side]], rewriter[op.inputs[1 - side]], shape))
                    return side == 0 ? *attention : swapAxes(*attention, -1, -2);
            }
            std::swap(shape.back(), shape.end()[-2]);
        }
        return rewriter.copy(op);
    });
}

}  // namespace cv::dnn_cuda
