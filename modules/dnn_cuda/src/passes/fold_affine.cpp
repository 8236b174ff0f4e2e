#include <cmath>
#include <unordered_map>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {
namespace {

/// A product with constant weights, plus a constant bias for each output channel.
struct Affine {
    const Op* product = nullptr;
    Term input, weights;
    std::optional<Term> bias;

    [[nodiscard]] bool isPerChannel(const Term& x) const {
        const std::int64_t extent = x.extent(channelAxis(*product));
        return x.constant() != nullptr && x.count() == extent &&
               (extent == 1 || extent == product->expression.shape[channelAxis(*product)]);
    }

    [[nodiscard]] Affine scaled(Opcode function, const Term& factor) const {
        const Term byRow = alongAxis(factor, product->is<Convolution>() ? 0 : -2, weights.rank());
        return {product, input, apply(function, weights, byRow),
                bias ? std::optional(apply(function, *bias, factor)) : std::nullopt};
    }

    [[nodiscard]] Affine shifted(const Term& amount) const {
        return {product, input, weights, bias ? *bias + amount : amount};
    }

    /// With `function(this, constant)` folded in, or with its operands the other way round.
    [[nodiscard]] std::optional<Affine> followedBy(Opcode function, const Term& constant, bool constantFirst) const {
        if (!isPerChannel(constant)) return std::nullopt;
        if (function == Opcode::Add) return shifted(constant);
        if (function == Opcode::Subtract && !constantFirst) return shifted(-constant);
        if (function == Opcode::Multiply || (function == Opcode::Divide && !constantFirst)) {
            // Infinite weights would give NaN where the scaled sum is merely infinite.
            const Term effect = function == Opcode::Multiply ? constant : 1 / constant;
            for (const double value : effect.constant()->tensor().values<double>()) {
                if (!std::isfinite(value)) return std::nullopt;
            }
            return scaled(function, constant);
        }
        return std::nullopt;
    }

    [[nodiscard]] Term build() const {
        input.builder().setOrigin(product->origin);
        const Term y =
            input.builder().add(product->primitive, {input, weights}, input.type(), product->expression.shape);
        return bias ? y + *bias : y;
    }
};

}  // namespace

Program foldAffine(const Program& program) {
    Rewriter rewriter(program);
    std::unordered_map<ValueId, Affine> foldable;
    const auto affineOf = [&](const Op& op) -> std::optional<Affine> {
        if (op.isProduct()) {
            const Term weights = rewriter[op.inputs[1]];
            const bool precise = weights.type() == DataType::Float || weights.type() == DataType::Double;
            if (precise && weights.constant() != nullptr)
                return Affine{&op, rewriter[op.inputs[0]], weights, std::nullopt};
        }
        const std::optional<Opcode> function = soleFunctionOf(op);
        for (std::size_t side = 0; function && op.operands.size() == 2 && side < 2; ++side) {
            const auto found = foldable.find(op.operands[side]);
            if (found != foldable.end())
                return found->second.followedBy(*function, rewriter[op.operands[1 - side]], side == 1);
        }
        return std::nullopt;
    };
    return rewriter.run([&](const Op& op) {
        const std::optional<Affine> affine = affineOf(op);
        if (!affine) return rewriter.copy(op);
        if (rewriter.readers(op.output).size() == 1) foldable.emplace(op.output, *affine);
        return affine->build();
    });
}

}  // namespace cv::dnn_cuda
