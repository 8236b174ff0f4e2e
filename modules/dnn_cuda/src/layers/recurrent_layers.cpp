// The blobs are the weights of the state, those of the input, the bias and the first states. Each stacks its
// directions.
#include "layers/layer_table.hpp"

namespace cv::dnn_cuda {
namespace {

/// As (directions, rows, columns).
Term byDirection(const Term& x, std::int64_t directions, std::int64_t columns) {
    return reshape(x, {directions, x.count() / std::max<std::int64_t>(directions * columns, 1), columns});
}

std::int64_t directionsOf(LayerCtx c, std::int64_t gates) {
    const std::int64_t directions = c.blob(0).extent(0) / std::max<std::int64_t>(gates * c.blob(0).extent(1), 1);
    if (directions != 1 && directions != 2)
        fail("its weights {} suit neither one direction nor two", toString(c.blob(0).shape()));
    return directions;
}

/// As (steps, batch, features).
Term sequenceOf(LayerCtx c) {
    const Term x = c.input(0);
    const std::int64_t features = c.blob(1).extent(1);
    if (!c.flag("use_timestamp_dim", true) || rankOf(c.resultShape()) < 3)
        return reshape(x, {1, x.extent(0), features});
    return swapAxes(reshape(x, {x.extent(0), x.extent(1), features}), 0, c.flag("layout") ? 1 : 0);
}

/// One direction. It differs from ONNX's in the order of the gates, in peepholes that are matrices, and in what it
/// clips.
class Lstm {
public:
    Lstm(LayerCtx c, std::int64_t direction)
        : c_(c), direction_(direction), directions_(directionsOf(c, 4)), hidden_(c.blob(0).extent(1)) {}

    /// The outputs and the memories of all steps.
    [[nodiscard]] std::pair<Term, Term> run(const Term& x) const {
        const Term inputs = matmul(x, swapAxes(own(c_.blob(1), x.extent(2)), 0, 1)) + own(c_.blob(2), 4 * hidden_);
        const Term recurrence = swapAxes(own(c_.blob(0), hidden_), 0, 1);
        Term output = expand(firstState(0), {x.extent(1), hidden_});
        Term memory = expand(firstState(1), output.shape());
        Terms outputs(x.extent(0));
        Terms memories(x.extent(0));
        for (std::int64_t done = 0; done < x.extent(0); ++done) {
            const std::int64_t time = c_.flag("reverse") || direction_ == 1 ? x.extent(0) - 1 - done : done;
            const Term all = matmul(output, recurrence) + element(inputs, 0, time);
            memory =
                gate(all, kForget, memory) * memory + gate(all, kInput, memory) * activate(1, partOf(all, kCandidate));
            if (c_.flag("use_cell_clip")) memory = clamp(memory, -c_.real("cell_clip", 0), c_.real("cell_clip", 0));
            outputs[time] = output = gate(all, kOutput, memory) * activate(2, memory);
            memories[time] = memory;
        }
        return {stack(outputs, 0), stack(memories, 0)};
    }

private:
    enum Gate : std::uint8_t { kInput, kForget, kOutput, kCandidate };

    [[nodiscard]] Term own(const Term& all, std::int64_t columns) const {
        return element(byDirection(all, directions_, columns), 0, direction_);
    }
    [[nodiscard]] Term partOf(const Term& all, Gate which) const { return slice(all, 1, which * hidden_, hidden_); }

    [[nodiscard]] Term firstState(std::size_t which) const {
        if (c_.inputCount() > 1 + which) return own(c_.input(1 + which), hidden_);
        return c_.blobCount() > 3 + which && c_.blob(3 + which).count() > 0 ? own(c_.blob(3 + which), hidden_)
                                                                            : c_.scalar(0);
    }

    [[nodiscard]] Term activate(std::size_t which, const Term& x) const {
        const std::vector<std::string> names = c_.texts("activations");
        return c_.call(names.size() > 2 ? names[which] : which == 0 ? "Sigmoid" : "Tanh", {x});
    }

    [[nodiscard]] Term gate(const Term& all, Gate which, const Term& memory) const {
        const Term x = affine(partOf(all, which), 1, which == kForget ? c_.real("forget_bias", 0) : 0);
        if (!c_.flag("use_peephole")) return activate(0, x);
        const Term peephole = slice(own(c_.blob(5 + which), directions_ * hidden_), 1, direction_ * hidden_, hidden_);
        return activate(0, matmul(memory, peephole) + x);
    }

    const LayerContext& c_;
    std::int64_t direction_, directions_, hidden_;
};

Outputs lstm(LayerCtx c) {
    const Term x = sequenceOf(c);
    const Budget::Unrolling unrolling(c.builder().budget(), x.extent(0));
    Terms outputs;
    Terms memories;
    for (std::int64_t direction = 0; direction < directionsOf(c, 4); ++direction) {
        const auto [output, memory] = Lstm(c, direction).run(x);
        outputs.push_back(output);
        memories.push_back(c.flag("is_onnx") ? element(memory, 0, direction == 0 ? x.extent(0) - 1 : 0) : memory);
    }
    return {concat(outputs, 2), concat(memories, c.flag("is_onnx") ? 0 : 2)};
}

Outputs gru(LayerCtx c) {
    const Term x = sequenceOf(c);
    const std::int64_t directions = directionsOf(c, 3);
    const std::int64_t hidden = c.blob(0).extent(1);
    const Term all =
        c.call("GRU",
               {x, byDirection(c.blob(1), directions, x.extent(2)), byDirection(c.blob(0), directions, hidden),
                reshape(c.blob(2), {directions, 6 * hidden}), std::nullopt, byDirection(c.blob(3), directions, hidden)},
               {{"linear_before_reset", 1}, {"direction", directions == 2 ? "bidirectional" : "forward"}});
    return swapAxes(swapAxes(all, 1, 2), 0, c.flag("layout") ? 1 : 0);
}

constexpr LayerType kTypes[] = {{"GRU", gru}, {"LSTM", lstm}};

}  // namespace

LayerFamily recurrentLayers() { return {"Recurrent layers", kTypes}; }

}  // namespace cv::dnn_cuda
