#include <algorithm>

#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

Outputs branch(Ctx c) {
    return c.surroundings().inlineGraph(c.graph(c.readScalar(c.input(0)) != 0 ? "then_branch" : "else_branch"), {});
}

Outputs loop(Ctx c) {
    const Graph& body = c.graph("body");
    const std::size_t inputs = c.node().inputs.size();
    if (inputs < 2 || body.inputs.size() != inputs || body.outputs.size() + 1 < inputs ||
        c.outputCount() >= body.outputs.size()) {
        fail("its body's inputs and outputs don't match its own");
    }
    for (std::size_t variable = 2; variable < inputs; ++variable) std::ignore = c.input(variable);
    return c.surroundings().callHost(c.node());
}

/// Unrolled. `inputs` are the states, and then the sequences.
Terms scanSequences(Ctx c, const Terms& inputs) {
    const Graph& body = c.graph("body");
    const auto sequences = narrow<std::size_t>(c.required<std::int64_t>("num_scan_inputs"));
    if (sequences < 1 || sequences > inputs.size() || body.outputs.size() < inputs.size() - sequences)
        fail("it has {} scan inputs", sequences);
    const std::size_t states = inputs.size() - sequences;
    const auto setting = [&](std::string_view name, std::size_t index) {
        const Ints values = c.integers(name);
        return index < values.size() ? narrow<int>(values[index]) : 0;
    };
    const std::int64_t steps = inputs[states].extent(setting("scan_input_axes", 0));
    if (steps == 0) fail("a scan of no steps is not supported");
    const Budget::Unrolling unrolling(c.builder().budget(), steps);

    Terms state(inputs.begin(), inputs.end() - narrow<std::ptrdiff_t>(sequences));
    std::vector<Terms> results(body.outputs.size() - states);
    for (std::int64_t step = 0; step < steps; ++step) {
        for (std::size_t i = 0; i < sequences; ++i) {
            const bool backward = setting(c.opset() < 9 ? "directions" : "scan_input_directions", i) != 0;
            state.push_back(
                element(inputs[states + i], setting("scan_input_axes", i), backward ? steps - 1 - step : step));
        }
        state = c.surroundings().inlineGraph(body, state);
        for (std::size_t i = 0; i < results.size(); ++i) results[i].push_back(state[states + i]);
        state.resize(states);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
        if (setting("scan_output_directions", i) != 0) std::ranges::reverse(results[i]);
        state.push_back(stack(results[i], setting("scan_output_axes", i)));
    }
    return state;
}

Outputs scan(Ctx c) {
    if (c.opset() >= 9) return scanSequences(c, c.inputs());
    // In operator set 8, everything has a batch axis, and the first input gives each sequence's length.
    if (c.hasInput(0)) fail("sequence_lens is not supported");
    const Budget::Unrolling unrolling(c.builder().budget(), c.input(1).extent(0));
    std::vector<Terms> samples(c.outputCount());
    for (std::int64_t sample = 0; sample < c.input(1).extent(0); ++sample) {
        Terms inputs;
        for (std::size_t i = 1; i < c.node().inputs.size(); ++i) inputs.push_back(element(c.input(i), 0, sample));
        const Terms outputs = scanSequences(c, inputs);
        for (std::size_t i = 0; i < std::min(samples.size(), outputs.size()); ++i) samples[i].push_back(outputs[i]);
    }
    Terms outputs(samples.size());
    std::ranges::transform(samples, outputs.begin(), [](const Terms& parts) { return stack(parts, 0); });
    return outputs;
}

constexpr Operator kOperators[] = {
    {"If", branch},
    {"Loop", loop},
    {"Scan", scan, "no steps, or more than 16,384; sequence_lens"},
};

}  // namespace

OperatorFamily controlOperators() { return {"Control flow", kOperators}; }

}  // namespace cv::dnn_cuda
