#include "ops/activation.hpp"

#include <cmath>
#include <numbers>

#include "ops/operator_table.hpp"
#include "ops/reduction.hpp"

namespace cv::dnn_cuda {
namespace {

using In = const Term&;

/// An activation of input 0, computed without rounding to 16 bits on the way.
template <auto Function>
Outputs activation(Ctx c) {
    return cast(Function(c, widen(c.input(0))), c.input(0).type());
}

Term clip(Ctx c, In x) {
    Term y = x;
    if (c.has("min")) y = maximum(y, c.real("min", 0));
    if (c.has("max")) y = minimum(y, c.real("max", 0));
    if (c.hasInput(1)) y = maximum(y, widen(c.input(1)));
    if (c.hasInput(2)) y = minimum(y, widen(c.input(2)));
    return y;
}

Term gelu(Ctx c, In x) {
    using std::numbers::pi, std::numbers::sqrt2;
    if (c.choice("approximate", {"none", "tanh"}) == "none") return x * (erf(x / sqrt2) + 1) * 0.5;
    return x * (tanh((x + x * x * x * 0.044715) * std::sqrt(2 / pi)) + 1) * 0.5;
}

Term parametricRelu(Ctx c, In x) {
    const Term slope = widen(c.input(1));
    const bool perChannel = c.opset() < 7 && slope.rank() == 1 && x.rank() > 2;
    return leakyRelu(x, perChannel ? alongAxis(slope, 1, x.rank()) : slope);
}

Term shrink(Ctx c, In x) {
    const double bias = c.real("bias", 0);
    const double lambda = c.real("lambd", 0.5);
    return select(x < -lambda, x + bias, select(x > lambda, x - bias, 0));
}

/// Before operator set 13, "axis" is the first of the axes that are normalised together.
Axes softmaxAxes(Ctx c, In x) { return c.opset() < 13 ? axisRange(c.axis(x, 1), x.rank()) : Axes{c.axis(x, -1)}; }

Term hardmax(Ctx c, In x) {
    const Axes axes = softmaxAxes(c, x);
    const Term rows = mergeAxes(x, axes[0], narrow<int>(axes.size()));
    const Term winner = argExtreme(Opcode::Maximum, rows, axes[0], Tie::First);
    return reshape(cast(equal(winner, positions(rows, axes[0])), x.type()), x.shape());
}

constexpr Operator kOperators[] = {
    {"Celu", activation<[](Ctx c, In x) { return c.real("alpha", 1) * elu(x / c.real("alpha", 1), 1); }>},
    {"Clip", activation<clip>},
    {"Elu", activation<[](Ctx c, In x) { return elu(x, c.real("alpha", 1)); }>},
    {"Gelu", activation<gelu>},
    {"HardSigmoid", activation<[](Ctx c, In x) { return hardSigmoid(x, c.real("alpha", 0.2), c.real("beta", 0.5)); }>},
    {"HardSwish", activation<[](Ctx, In x) { return x * hardSigmoid(x, 1.0 / 6, 0.5); }>},
    {"Hardmax", activation<hardmax>},
    {"LeakyRelu", activation<[](Ctx c, In x) { return leakyRelu(x, c.real("alpha", 0.01)); }>},
    {"LogSoftmax", activation<[](Ctx c, In x) { return logSoftmax(x, softmaxAxes(c, x)); }>},
    {"Mish", activation<[](Ctx, In x) { return x * tanh(softplus(x)); }>},
    {"PRelu", activation<parametricRelu>},
    {"Relu", [](Ctx c) -> Outputs { return relu(c.input(0)); }},
    {"Selu", activation<[](Ctx c, In x) { return c.real("gamma", 1.05070102) * elu(x, c.real("alpha", 1.67326319)); }>},
    {"Shrink", activation<shrink>},
    {"Sigmoid", [](Ctx c) -> Outputs { return sigmoid(c.input(0)); }},
    {"Softmax", activation<[](Ctx c, In x) { return softmax(x, softmaxAxes(c, x)); }>},
    {"Softplus", activation<[](Ctx, In x) { return softplus(x); }>},
    {"Softsign", activation<[](Ctx, In x) { return softsign(x); }>},
    {"Swish", activation<[](Ctx c, In x) { return x * sigmoid(x * c.real("alpha", 1)); }>},
    {"Tanh", [](Ctx c) -> Outputs { return tanh(c.input(0)); }},
    {"ThresholdedRelu", activation<[](Ctx c, In x) { return thresholdedRelu(x, c.real("alpha", 1)); }>},
};

}  // namespace

OperatorFamily activationOperators() { return {"Activations", kOperators}; }

}  // namespace cv::dnn_cuda
