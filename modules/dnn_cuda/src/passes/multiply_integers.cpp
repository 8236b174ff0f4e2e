#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "graph/movement.hpp"
#include "graph/quantization.hpp"
#include "passes/passes.hpp"
#include "passes/patterns.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {
namespace {

/// (bytes - zeroPoint) * step, each of the two a single number.
struct Quantized {
    Term bytes;
    std::optional<Term> zeroPoint, step;
};

std::optional<Quantized> asQuantized(const Term& x, int movesLeft = kMostMoves) {
    const Op* const op = x.producer();
    if (op == nullptr || movesLeft == 0) return std::nullopt;
    if (applies(x, Opcode::Convert)) {
        const Term source = operandOf(x, 0);
        return isByte(source.type()) ? std::optional(Quantized{source}) : std::nullopt;
    }
    if (op->is<Reshape>() || op->is<Restride>()) {
        std::optional<Quantized> source = asQuantized(inputOf(x, 0), movesLeft - 1);
        if (source)
            source->bytes = op->is<Reshape>() ? reshape(source->bytes, x.shape())
                                              : restride(source->bytes, op->as<Restride>()->view);
        return source;
    }
    const bool scales = applies(x, Opcode::Multiply) && x.type() == DataType::Float;
    if ((!scales && !applies(x, Opcode::Subtract)) || operandOf(x, 1).count() != 1) return std::nullopt;
    // Only so far back: a long chain of such operations must not be walked from each of its links.
    const Term first = operandOf(x, 0);
    if (applies(first, Opcode::Multiply) || (!scales && applies(first, Opcode::Subtract))) return std::nullopt;
    std::optional<Quantized> source = asQuantized(first, movesLeft - 1);
    if (!source || source->step || (!scales && source->zeroPoint)) return std::nullopt;
    (scales ? source->step : source->zeroPoint) = reshape(operandOf(x, 1), {});
    return source;
}

bool readsPadding(const Window& window, const Shape& input, const Shape& output) {
    for (int axis = 0; axis < window.rank(); ++axis) {
        const std::int64_t last =
            (output[2 + axis] - 1) * window.strides[axis] + (window.extents[axis] - 1) * window.dilations[axis];
        if (window.pads[axis] > 0 || last - window.pads[axis] >= input[2 + axis]) return true;
    }
    return false;
}

bool mayReadOnlyPadding(const Window& window, const Shape& input, const Shape& output) {
    return std::ranges::any_of(axisRange(0, window.rank()), [&](int axis) {
        return window.dilations[axis] > 1 || window.pads[axis] >= window.extents[axis] ||
               (output[2 + axis] - 1) * window.strides[axis] - window.pads[axis] >= input[2 + axis];
    });
}

/// What the product would give for an input of ones.
Term sumsOfWeights(const Op& product, const Term& weights, const Shape& input) {
    const Term wide = cast(weights, DataType::Int32);
    const Shape& shape = product.expression.shape;
    const auto* convolution = product.as<Convolution>();
    if (convolution == nullptr) return swapAxes(sum(wide, {wide.rank() - 1}), -1, -2);
    if (!readsPadding(convolution->window, input, shape))
        return alongAxis(sum(wide, axisRange(1, wide.rank())), 1, rankOf(shape));
    const Axes spatial = axisRange(2, rankOf(shape));
    const Term ones = expand(wide.builder().scalar(DataType::Int32, 1.0), joined({1, 1}, pick(input, spatial)));
    return wide.builder().add(Convolution{convolution->window}, {ones, sum(wide, {1})}, DataType::Int32,
                              joined({1, shape[1]}, pick(shape, spatial)));
}

bool isFiniteConstant(const Term& x) {
    return x.constant() != nullptr && std::ranges::all_of(x.constant()->tensor().values<double>(),
                                                          [](double value) { return std::isfinite(value); });
}

/// x * factor, from max(x, 0) * factor. They are equal where either is positive.
std::optional<Term> withoutRectifier(const Term& y) {
    const auto scaled = withConstant(y, Opcode::Multiply);
    const auto rectified =
        scaled && numberOf(scaled->second) > 0 ? withConstant(scaled->first, Opcode::Maximum) : std::nullopt;
    return rectified && numberOf(rectified->second) == 0 && rectified->first.shape() == y.shape()
               ? std::optional(rectified->first * scaled->second)
               : std::nullopt;
}

/// sums * scale + shift, with one number for each channel. The constants that follow a product are gathered here, and
/// not in its weights, which are rounded.
struct Scaled {
    Term sums, scale;
    std::optional<Term> shift;

    [[nodiscard]] Term build() const { return shift ? sums * scale + *shift : sums * scale; }

    [[nodiscard]] std::optional<Scaled> followedBy(Opcode function, const Term& constant) const {
        if ((constant.count() != 1 && constant.shape() != scale.shape()) || !isFiniteConstant(constant))
            return std::nullopt;
        if (function == Opcode::Add || function == Opcode::Subtract)
            return Scaled{sums, scale, apply(function, shift ? Argument(*shift) : Argument(0), constant)};
        if (function != Opcode::Multiply && (function != Opcode::Divide || !isFiniteConstant(1 / constant)))
            return std::nullopt;
        return Scaled{sums, apply(function, scale, constant),
                      shift ? std::optional(apply(function, *shift, constant)) : std::nullopt};
    }
};

class IntegerProducts {
public:
    IntegerProducts(const Program& program, Rounding rounding, WeightSteps& steps)
        : rewriter_(program), rounding_(rounding), steps_(steps), follows_(program.values.size()) {}

    Program run() && {
        return rewriter_.run([&](const Op& op) {
            follows_[op.output] = std::ranges::any_of(op.reads(), [&](ValueId read) { return follows_[read]; });
            const std::optional<Term> better = op.isProduct()        ? product(op)
                                               : op.is<Pool>()       ? pool(op)
                                               : follows_[op.output] ? epilogue(op)
                                                                     : std::nullopt;
            return better ? *better : rewriter_.copy(op);
        });
    }

private:
    static bool suits(const Op& op, const Term& weights) {
        constexpr std::int64_t kDeepest = 1 << 16;  // whose sums fit int32
        constexpr std::int64_t kFewChannels = 8;    // FP16 has the better way to gather so few
        const auto* convolution = op.as<Convolution>();
        const std::int64_t columns = op.expression.shape[channelAxis(op)];
        if (weights.constant() == nullptr || weights.count() / columns > kDeepest) return false;
        if (convolution == nullptr ? weights.count() != columns * weights.extent(-1)
                                   : isDepthwise(*convolution, weights.shape()))
            return false;
        return weights.type() == DataType::Int32 ||
               (weights.type() == DataType::Float && (convolution == nullptr || weights.extent(1) >= kFewChannels));
    }

    std::optional<Term> product(const Op& op) {
        const Term weights = rewriter_[op.inputs[1]];
        const std::optional<Quantized> x = suits(op, weights) ? asQuantized(rewriter_[op.inputs[0]]) : std::nullopt;
        if (!x) return std::nullopt;
        const Shape& shape = op.expression.shape;
        const std::int64_t columns = shape[channelAxis(op)];
        const Term rows = reshape(weights, {columns, weights.count() / columns});
        const std::optional<Term> steps = stepsOf(rows, rounding_, steps_);
        if (!steps) return std::nullopt;

        const bool inFloats = isFloat(weights.type());
        const Term bytes =
            reshape(cast(inFloats ? roundToEven(rows / unsqueeze(*steps, 1)) : rows, DataType::Int8), weights.shape());
        Term sums = weights.builder().add(op.primitive, {x->bytes, bytes}, DataType::Int32, shape);
        if (x->zeroPoint) {
            // Any float can be subtracted from bytes, and so look like a zero point.
            const std::optional<double> zero = numberOf(*x->zeroPoint);
            if (inFloats && (!zero || *zero != std::rint(*zero) || std::abs(*zero) > 255)) return std::nullopt;
            sums = sums - cast(*x->zeroPoint, DataType::Int32) * sumsOfWeights(op, bytes, x->bytes.shape());
        }
        if (!inFloats) return sums;

        follows_[op.output] = true;
        const Term ofChannels = alongAxis(*steps, channelAxis(op), rankOf(shape));
        return remember(op, {cast(sums, DataType::Float), x->step ? ofChannels * *x->step : ofChannels});
    }

    /// The largest byte stands for the largest value.
    std::optional<Term> pool(const Op& op) {
        const Term input = rewriter_[op.inputs[0]];
        const std::optional<Quantized> x = asQuantized(input);
        if (!x || op.as<Pool>()->kind != Pool::Kind::Max || !x->step || !(numberOf(*x->step).value_or(0) > 0) ||
            mayReadOnlyPadding(op.as<Pool>()->window, input.shape(), op.expression.shape))
            return std::nullopt;
        const Term largest =
            cast(input.builder().add(op.primitive, {x->bytes}, x->bytes.type(), op.expression.shape), input.type());
        return (x->zeroPoint ? largest - *x->zeroPoint : largest) * *x->step;
    }

    std::optional<Term> epilogue(const Op& op) {
        const std::optional<Opcode> function = soleFunctionOf(op);
        if (!function || op.operands.size() != 2) return std::nullopt;
        const Term second = rewriter_[op.operands[1]];
        if (const auto found = scaled_.find(op.operands[0]); found != scaled_.end()) {
            if (const std::optional<Scaled> more = found->second.followedBy(*function, second))
                return remember(op, *more);
        }
        if (function == Opcode::Maximum && numberOf(second).value_or(-1) >= 0) {
            if (const std::optional<Term> plain = withoutRectifier(rewriter_[op.operands[0]]))
                return maximum(*plain, second);
        }
        // The division before a rounding would cost more than the rest of an epilogue.
        const std::optional<double> divisor =
            function == Opcode::Divide && second.type() == DataType::Float ? numberOf(second) : std::nullopt;
        if (!divisor || !std::isnormal(static_cast<float>(1 / *divisor))) return std::nullopt;
        return rewriter_[op.operands[0]] * (1 / second);
    }

    Term remember(const Op& op, const Scaled& scaled) {
        if (rewriter_.readers(op.output).size() == 1 && scaled.scale.constant() != nullptr)
            scaled_.emplace(op.output, scaled);
        return scaled.build();
    }

    Rewriter rewriter_;
    Rounding rounding_;
    WeightSteps& steps_;
    std::vector<bool> follows_;  ///< whether a value comes after a product of floats that was made one of integers
    std::unordered_map<ValueId, Scaled> scaled_;
};

}  // namespace

Program multiplyIntegers(const Program& program, Rounding rounding, WeightSteps& steps) {
    return std::ranges::any_of(program.values, isByte, &Value::type) ? IntegerProducts(program, rounding, steps).run()
                                                                     : program;
}

}  // namespace cv::dnn_cuda
