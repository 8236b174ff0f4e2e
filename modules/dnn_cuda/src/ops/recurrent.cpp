#include <algorithm>
#include <array>
#include <functional>

#include "ops/activation.hpp"
#include "ops/operator_table.hpp"
#include "support/text.hpp"

// RNN, GRU and LSTM are unrolled: one product takes the inputs of all steps, and each step adds that of its state.
namespace cv::dnn_cuda {
namespace {

using In = const Term&;
using Activation = std::function<Term(In)>;

struct ActivationKind {
    std::string_view name;
    int parameters;
    double alpha, beta;
    Term (*function)(In x, double alpha, double beta);
};

constexpr std::array<ActivationKind, 11> kActivations{{
    {"Sigmoid", 0, 0, 0, [](In x, double, double) { return sigmoid(x); }},
    {"Tanh", 0, 0, 0, [](In x, double, double) { return tanh(x); }},
    {"Relu", 0, 0, 0, [](In x, double, double) { return relu(x); }},
    {"Softsign", 0, 0, 0, [](In x, double, double) { return softsign(x); }},
    {"Softplus", 0, 0, 0, [](In x, double, double) { return softplus(x); }},
    {"LeakyRelu", 1, 0.01, 0, [](In x, double alpha, double) { return leakyRelu(x, alpha); }},
    {"ThresholdedRelu", 1, 1, 0, [](In x, double alpha, double) { return thresholdedRelu(x, alpha); }},
    {"Elu", 1, 1, 0, [](In x, double alpha, double) { return elu(x, alpha); }},
    {"Affine", 2, 1, 0, [](In x, double alpha, double beta) { return x * alpha + beta; }},
    {"ScaledTanh", 2, 1, 1, [](In x, double alpha, double beta) { return tanh(x * beta) * alpha; }},
    {"HardSigmoid", 2, 0.2, 0.5, hardSigmoid},
}};

/// Those of all directions. Each takes the next of the node's alphas and betas, if it has such a parameter.
std::vector<Activation> activationsOf(Ctx c, const std::vector<std::string>& defaults) {
    std::array<std::string_view, kActivations.size()> names;
    std::ranges::transform(kActivations, names.begin(), &ActivationKind::name);
    auto alphas = c.optional("activation_alpha", std::vector<double>());
    auto betas = c.optional("activation_beta", std::vector<double>());
    const auto next = [](std::vector<double>& values, bool taken, double fallback) {
        if (!taken || values.empty()) return fallback;
        const double value = values.front();
        values.erase(values.begin());
        return value;
    };
    std::vector<Activation> activations;
    for (const std::string& name : c.optional("activations", joined(defaults, defaults))) {
        const ActivationKind& kind = kActivations.at(parseChoice("an activation", name, names));
        activations.emplace_back(
            [&kind, alpha = next(alphas, kind.parameters > 0, kind.alpha),
             beta = next(betas, kind.parameters > 1, kind.beta)](In x) { return kind.function(x, alpha, beta); });
    }
    return activations;
}

/// One direction of a layer, at one step.
struct Cell {
    Ctx c;
    std::int64_t direction, hidden;
    std::span<const Activation> activations;
    Term recurrence;  ///< (hidden, gates * hidden)
    Term recurrentBias;
    Term input;  ///< this step's, multiplied and with its bias

    [[nodiscard]] Term gate(In all, std::int64_t index, std::int64_t count = 1) const {
        return slice(all, -1, index * hidden, count * hidden);
    }
    [[nodiscard]] Term activate(std::size_t which, In x) const {
        return activations[which](c.has("clip") ? clamp(x, -c.real("clip", 0), c.real("clip", 0)) : x);
    }
    [[nodiscard]] Term fromState(In h, std::int64_t first, std::int64_t count) const {
        return matmul(h, gate(recurrence, first, count)) + gate(recurrentBias, first, count);
    }
};

Terms stepRnn(const Cell& cell, const Terms& state) {
    return {cell.activate(0, cell.fromState(state[0], 0, 1) + cell.input)};
}

Terms stepGru(const Cell& cell, const Terms& state) {
    const Term& h = state[0];
    const bool linear = cell.c.flag("linear_before_reset");
    const Term recurrent = cell.fromState(h, 0, linear ? 3 : 2);
    const auto gate = [&](std::int64_t index) {
        return cell.activate(0, cell.gate(recurrent, index) + cell.gate(cell.input, index));
    };
    const Term memory = linear ? gate(1) * cell.gate(recurrent, 2) : cell.fromState(gate(1) * h, 2, 1);
    return {(1 - gate(0)) * cell.activate(1, memory + cell.gate(cell.input, 2)) + gate(0) * h};
}

Terms stepLstm(const Cell& cell, const Terms& state) {
    enum Gate : std::uint8_t { kInput, kOutput, kForget, kCandidate };
    const Term all = cell.fromState(state[0], 0, 4) + cell.input;
    const auto gate = [&](Gate index, In memory) {
        const Term x = cell.gate(all, index);
        return cell.activate(0, cell.c.hasInput(7)
                                    ? x + cell.gate(element(widen(cell.c.input(7)), 0, cell.direction), index) * memory
                                    : x);
    };
    const Term admitted = gate(kInput, state[1]);
    const Term retained = cell.c.flag("input_forget") ? 1 - admitted : gate(kForget, state[1]);
    const Term memory = retained * state[1] + admitted * cell.activate(1, cell.gate(all, kCandidate));
    return {gate(kOutput, memory) * cell.activations[2](memory), memory};
}

struct LayerKind {
    std::int64_t gates;
    std::size_t states;
    std::vector<std::string> activations;
    Terms (*step)(const Cell&, const Terms& state);
};

/// The outputs of all steps, and then the final states. `x` is (steps, batch, features).
Terms runDirection(Ctx c, const LayerKind& kind, In x, std::int64_t direction, bool reverse) {
    const auto own = [&](In all) { return element(widen(all), 0, direction); };
    const Term recurrence = swapAxes(own(c.input(2, 3, 3)), 0, 1);
    const std::int64_t hidden = recurrence.extent(0);
    const std::int64_t width = kind.gates * hidden;
    const Term zero = c.builder().scalar(x.type(), 0.0);
    const Term bias = c.hasInput(3) ? own(c.input(3, 2, 2)) : expand(zero, {2 * width});
    const Term inputs = matmul(x, swapAxes(own(c.input(1, 3, 3)), 0, 1)) + slice(bias, 0, 0, width);
    const std::vector<Activation> activations = activationsOf(c, kind.activations);
    const std::size_t count = kind.activations.size();
    if (activations.size() < (direction + 1) * count) fail("it has too few activations");
    Cell cell{c,          direction,
              hidden,     std::span(activations).subspan(direction * count, count),
              recurrence, slice(bias, 0, width, width)};

    Terms state;
    for (std::size_t index = 5; index < 5 + kind.states; ++index) {
        const Term initial =
            c.hasInput(index) ? element(widen(c.input(index, 3, 3)), c.flag("layout") ? 1 : 0, direction) : zero;
        state.push_back(expand(initial, {x.extent(1), hidden}));
    }
    Terms outputs(x.extent(0));
    for (std::int64_t done = 0; done < x.extent(0); ++done) {
        const std::int64_t time = reverse ? x.extent(0) - 1 - done : done;
        cell.input = element(inputs, 0, time);
        Terms next = kind.step(cell, state);
        outputs[time] = next[0];
        if (c.hasInput(4)) {
            const Term running = alongAxis(c.input(4), 0, 2) > time;
            outputs[time] = select(running, next[0], 0);
            for (std::size_t i = 0; i < next.size(); ++i) next[i] = select(running, next[i], state[i]);
        }
        state = std::move(next);
    }
    return joined({outputs.empty() ? expand(zero, {0, x.extent(1), hidden}) : stack(outputs, 0)}, state);
}

Terms recurrent(Ctx c, const LayerKind& kind) {
    const bool batchFirst = c.flag("layout");
    const Term x = swapAxes(widen(c.input(0, 3, 3)), 0, batchFirst ? 1 : 0);
    const Budget::Unrolling unrolling(c.builder().budget(), x.extent(0));
    const std::string_view direction = c.choice("direction", {"forward", "reverse", "bidirectional"});
    std::vector<Terms> directions{runDirection(c, kind, x, 0, direction == "reverse")};
    if (direction == "bidirectional") directions.push_back(runDirection(c, kind, x, 1, true));

    Terms outputs;
    for (std::size_t i = 0; i <= kind.states; ++i) {
        Terms parts;
        for (const Terms& results : directions) parts.push_back(results[i]);
        const Term stacked = cast(stack(parts, -3), c.input(0).type());
        outputs.push_back(batchFirst ? moveAxis(stacked, -2, 0) : stacked);
    }
    return outputs;
}

constexpr Operator kOperators[] = {
    {"GRU", [](Ctx c) -> Outputs { return recurrent(c, {3, 1, {"Sigmoid", "Tanh"}, stepGru}); },
     "more than 16,384 steps"},
    {"LSTM", [](Ctx c) -> Outputs { return recurrent(c, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, stepLstm}); },
     "more than 16,384 steps"},
    {"RNN", [](Ctx c) -> Outputs { return recurrent(c, {1, 1, {"Tanh"}, stepRnn}); }, "more than 16,384 steps"},
};

}  // namespace

OperatorFamily recurrentOperators() { return {"Recurrent layers", kOperators}; }

}  // namespace cv::dnn_cuda
