#include <cmath>
#include <limits>

#include "ops/activation.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

/// (batch, heads, tokens, depth), also from (batch, tokens, heads * depth).
Term byHeads(Ctx c, std::size_t index, std::string_view heads) {
    const Term x = c.input(index, 3, 4);
    if (x.rank() == 4) return x;
    const std::int64_t count = std::max<std::int64_t>(c.required<std::int64_t>(heads), 1);
    return swapAxes(splitAxis(x, 2, {count, x.extent(2) / count}), 1, 2);
}

/// In the form of input 0.
Term likeFirstInput(Ctx c, const Term& y) {
    const Term typed = cast(y, c.input(0).type());
    return c.input(0).rank() == 4 ? typed : mergeAxes(swapAxes(typed, 1, 2), 2, 2);
}

Term withMasks(Ctx c, Term scores) {
    const Term key = positions(scores, 3);
    if (c.hasInput(3)) {
        const Term given = c.input(3, 1, 4);
        const bool boolean = given.type() == DataType::Bool;
        const Term mask =
            padAxis(boolean ? given : widen(given), -1, 0, scores.extent(3) - given.extent(-1), boolean ? 0 : kMasked);
        scores = boolean ? select(mask, scores, kMasked) : scores + mask;
    }
    if (c.flag("is_causal"))
        scores = select(key <= positions(scores, 2) + (c.hasInput(4) ? c.input(4).extent(2) : 0), scores, kMasked);
    return c.hasInput(6) ? select(key < alongAxis(c.input(6), 0, 4), scores, kMasked) : scores;
}

Outputs attention(Ctx c) {
    const Term queries = byHeads(c, 0, "q_num_heads");
    const auto withPast = [&](std::size_t now, std::size_t past) {
        const Term current = byHeads(c, now, "kv_num_heads");
        return c.hasInput(past) ? concat({c.input(past), current}, 2) : current;
    };
    const Term keys = withPast(1, 4);
    const Term values = withPast(2, 5);
    // Query heads come in groups that share a head of keys and values.
    const auto product = [&](const Term& perQuery, const Term& shared) {
        if (shared.extent(1) == perQuery.extent(1)) return matmul(widen(perQuery), widen(shared));
        const std::int64_t groups = std::max<std::int64_t>(shared.extent(1), 1);
        return mergeAxes(
            matmul(splitAxis(widen(perQuery), 1, {groups, perQuery.extent(1) / groups}), unsqueeze(widen(shared), 2)),
            1, 2);
    };
    Terms stages{product(queries, swapAxes(keys, 2, 3)) *
                 c.real("scale", 1 / std::sqrt(static_cast<double>(queries.extent(3))))};
    stages.push_back(withMasks(c, stages.back()));
    const double cap = c.real("softcap", 0);
    stages.push_back(cap > 0 ? tanh(stages.back() / cap) * cap : stages.back());
    stages.push_back(softmax(stages.back(), {3}));
    const int shown = normalizeAxis(c.integer("qk_matmul_output_mode", 0), narrow<int>(stages.size()));
    return {likeFirstInput(c, product(stages.back(), values)), keys, values, cast(stages[shown], queries.type())};
}

Outputs rotaryEmbedding(Ctx c) {
    const Term x = widen(byHeads(c, 0, "num_heads"));
    const std::int64_t depth = x.extent(3);
    const std::int64_t half =
        (c.integer("rotary_embedding_dim", 0) > 0 ? c.integer("rotary_embedding_dim", 0) : depth) / 2;
    const auto table = [&](std::size_t index) {
        const Term all = slice(widen(c.input(index)), -1, 0, half);
        return unsqueeze(c.hasInput(3) ? take(all, 0, c.input(3)) : all, 1);
    };
    const bool interleaved = c.flag("interleaved");
    const Term a = slice(x, 3, 0, half, interleaved ? 2 : 1);
    const Term b = slice(x, 3, interleaved ? 1 : half, half, interleaved ? 2 : 1);
    const Term rotated = stack({a * table(1) - b * table(2), a * table(2) + b * table(1)}, interleaved ? 4 : 3);
    return likeFirstInput(c, concat({mergeAxes(rotated, 3, 2), slice(x, 3, 2 * half, depth - 2 * half)}, 3));
}

constexpr Operator kOperators[] = {
    {"Attention", attention},
    {"RotaryEmbedding", rotaryEmbedding},
};

}  // namespace

OperatorFamily attentionOperators() { return {"Attention", kOperators}; }

}  // namespace cv::dnn_cuda
