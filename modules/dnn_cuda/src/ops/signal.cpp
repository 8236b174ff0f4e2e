#include <cmath>
#include <numbers>

#include "ops/operator_table.hpp"

// Transforms are matrix products in double, so that weak frequencies survive beside strong ones.
namespace cv::dnn_cuda {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

enum class Direction : std::uint8_t { Forward, Inverse };

/// The first `outputs` terms of the transform of `length` points. `x` is (..., points, 1 or 2); points that it
/// lacks are zero. Gives the real and the imaginary part, as (..., outputs).
std::pair<Term, Term> transform(const Term& x, std::int64_t length, std::int64_t outputs, Direction direction) {
    constexpr std::int64_t kLongest = 8192;
    if (length < 1 || length > kLongest) fail("a transform of {} points is not supported", length);
    if (x.extent(-1) != 1 && x.extent(-1) != 2)
        fail("the last axis of {} holds neither real nor complex numbers", toString(x.shape()));
    const Term points = slice(cast(x, DataType::Double), -2, 0, std::min(length, x.extent(-2)));
    const Term products = unsqueeze(iota(x.builder(), points.extent(-2)), 1) * iota(x.builder(), outputs);
    const Term angle = cast(products % length, DataType::Double) *
                       ((direction == Direction::Inverse ? kTurn : -kTurn) / static_cast<double>(length));
    const auto part = [&](std::int64_t index, Opcode wave) {
        return element(matmul(unsqueeze(element(points, -1, index), 0), apply(wave, angle)), 0, 0);
    };
    if (x.extent(-1) == 1) return {part(0, Opcode::Cos), part(0, Opcode::Sin)};
    return {part(0, Opcode::Cos) - part(1, Opcode::Sin), part(0, Opcode::Sin) + part(1, Opcode::Cos)};
}

Outputs dft(Ctx c) {
    const Term given = c.input(0, 2);
    const int axis =
        c.hasInput(2) ? given.normalizeAxis(c.readScalar(c.input(2))) : c.axis(given, c.opset() < 20 ? 1 : -2);
    Term x = moveAxis(given, axis, -2);
    const bool inverse = c.flag("inverse");
    const bool oneSided = c.flag("onesided");
    const std::int64_t length = c.hasInput(1)         ? c.readScalar(c.input(1))
                                : inverse && oneSided ? 2 * x.extent(-2) - 2
                                                      : x.extent(-2);
    if (inverse && oneSided) {
        // Each frequency between the first and the middle one stands for its mirror image too.
        const Term twice = positions(x, -2) * 2;
        x = x * cast(cast(twice <= length, DataType::Int32) + cast((twice > 0) & (twice < length), DataType::Int32),
                     x.type());
    }
    const auto [real, imaginary] = transform(x, length, oneSided && !inverse ? length / 2 + 1 : length,
                                             inverse ? Direction::Inverse : Direction::Forward);
    const Term y = inverse && oneSided ? unsqueeze(real, -1) : stack({real, imaginary}, -1);
    return moveAxis(cast(inverse ? y / length : y, given.type()), -2, axis);
}

Outputs stft(Ctx c) {
    const Term signal = c.input(0, 2, 3).rank() == 2 ? unsqueeze(c.input(0), 2) : c.input(0);
    const std::int64_t step = c.readScalar(c.input(1));
    const std::int64_t length = c.hasInput(3) ? c.readScalar(c.input(3)) : c.input(2).count();
    if (step < 1 || length < 1 || length > signal.extent(1))
        fail("frames of {} every {} don't fit in {}", length, step, toString(signal.shape()));
    const std::int64_t count = (signal.extent(1) - length) / step + 1;
    Term frames = restride(signal, {{signal.extent(0), count, length, signal.extent(2)},
                                    {{0, 1}, {1, count > 1 ? step : 1}, {1, 1}, {2, 1}},
                                    {0, 0, 0}});
    if (c.hasInput(2)) frames = frames * alongAxis(c.input(2), 2, 4);
    const auto [real, imaginary] =
        transform(frames, length, c.flag("onesided", true) ? length / 2 + 1 : length, Direction::Forward);
    return cast(stack({real, imaginary}, -1), signal.type());
}

/// a0 - a1 cos(t) + a2 cos(2t), over one turn.
Term cosineWindow(Ctx c, double a0, double a1, double a2) {
    const std::int64_t size = c.readScalar(c.input(0));
    requireWithinLimits({size});
    const Term angle = iota(c.builder(), size, DataType::Double) * kTurn / (c.flag("periodic", true) ? size : size - 1);
    return cast(a0 - a1 * apply(Opcode::Cos, angle) + a2 * apply(Opcode::Cos, angle * 2),
                c.dataType("output_datatype", DataType::Float));
}

Outputs melWeightMatrix(Ctx c) {
    const std::int64_t bands = c.readScalar(c.input(0));
    const std::int64_t length = c.readScalar(c.input(1));
    requireWithinLimits({length, bands});
    // The mel scale, less a constant factor that cancels.
    const auto pitchOf = [&](std::size_t index) { return std::log1p(c.readScalar<double>(c.input(index)) / 700); };
    const Term pitch =
        iota(c.builder(), bands + 2, DataType::Double) * ((pitchOf(4) - pitchOf(3)) / static_cast<double>(bands + 2)) +
        pitchOf(3);
    const Term edges = floor((exp(pitch) - 1) * 700 * (length + 1) / c.readScalar(c.input(2)));
    const auto edge = [&](std::int64_t which) { return slice(edges, 0, which, bands); };
    const Term bin = unsqueeze(iota(c.builder(), length / 2 + 1, DataType::Double), 1);
    const Term slope =
        select(bin < edge(1), (bin - edge(0)) / (edge(1) - edge(0)), (edge(2) - bin) / (edge(2) - edge(1)));
    return cast(select(equal(bin, edge(1)), 1, maximum(slope, 0)), c.dataType("output_datatype", DataType::Float));
}

constexpr Operator kOperators[] = {
    {"BlackmanWindow", [](Ctx c) -> Outputs { return cosineWindow(c, 0.42, 0.5, 0.08); }},
    {"DFT", dft, "more than 8,192 points"},
    {"HammingWindow", [](Ctx c) -> Outputs { return cosineWindow(c, 25.0 / 46, 21.0 / 46, 0); }},
    {"HannWindow", [](Ctx c) -> Outputs { return cosineWindow(c, 0.5, 0.5, 0); }},
    {"MelWeightMatrix", melWeightMatrix},
    {"STFT", stft, "frames of more than 8,192 points"},
};

}  // namespace

OperatorFamily signalOperators() { return {"Signals", kOperators}; }

}  // namespace cv::dnn_cuda
