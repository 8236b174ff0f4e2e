#include <algorithm>
#include <cmath>

#include "layers/layer_table.hpp"
#include "ops/activation.hpp"

namespace cv::dnn_cuda {
namespace {

using In = const Term&;

/// Those that have the name and the parameters of an operator.
constexpr auto kAsInOnnx = forEachInput<[](LayerCtx c, In x) {
    LayerContext::Attributes attributes;
    for (const char* name : {"alpha", "beta", "gamma", "bias", "lambd"}) {
        if (c.has(name)) attributes[name] = c.real(name, 0);
    }
    return c.call(c.type(), {x}, attributes);
}>;

Term rectify(LayerCtx c, In x) {
    const double slope = c.real("negative_slope", 0);
    return slope == 0 ? relu(x) : leakyRelu(x, slope);
}

Term parametricRelu(LayerCtx c, In x) {
    const Term slopes = c.blob(0);
    if (slopes.count() == 1) return leakyRelu(x, reshape(slopes, {}));
    const bool perChannel = std::ranges::count(slopes.shape(), 1) == slopes.rank() - 1;
    return leakyRelu(x, perChannel ? alongAxis(slopes, std::min(1, x.rank() - 1), x.rank())
                                   : reshape(slopes, pick(x.shape(), axisRange(1, x.rank()))));
}

Term power(LayerCtx c, In x) {
    return c.call("Pow", {affine(x, c.real("scale", 1), c.real("shift", 0)), c.scalar(c.real("power", 1))});
}

Term exponential(LayerCtx c, In x) {
    const double logOfBase = c.real("base", -1) == -1 ? 1 : std::log(c.real("base", -1));
    return exp(affine(x, c.real("scale", 1) * logOfBase, c.real("shift", 0) * logOfBase));
}

Term dropout(LayerCtx c, In x) { return c.flag("scale_train", true) ? x : x * (1 - c.real("dropout_ratio", 0.5)); }

Term normalizedExponential(LayerCtx c, In x) {
    return (c.flag("log_softmax") ? logSoftmax : softmax)(affine(x, c.real("scale", 1), 0), {c.axis(x, -1)});
}

constexpr LayerType kTypes[] = {
    {"AbsVal", forEachInput<[](LayerCtx, In x) { return abs(x); }>},
    {"Acos", kAsInOnnx},
    {"Acosh", kAsInOnnx},
    {"Asin", kAsInOnnx},
    {"Asinh", kAsInOnnx},
    {"Atan", kAsInOnnx},
    {"Atanh", kAsInOnnx},
    {"BNLL", forEachInput<[](LayerCtx, In x) { return softplus(x); }>},
    {"Ceil", kAsInOnnx},
    {"Celu", kAsInOnnx},
    {"ChannelsPReLU", forEachInput<parametricRelu>},
    {"Cos", kAsInOnnx},
    {"Cosh", kAsInOnnx},
    {"Dropout", forEachInput<dropout>},
    {"ELU", forEachInput<[](LayerCtx c, In x) { return elu(x, c.real("alpha", 1)); }>},
    {"Erf", kAsInOnnx},
    {"Exp", forEachInput<exponential>},
    {"Floor", kAsInOnnx},
    {"Gelu", kAsInOnnx},
    {"GeluApproximation",
     forEachInput<[](LayerCtx c, In x) { return c.call("Gelu", {x}, {{"approximate", "tanh"}}); }>},
    {"HardSigmoid", kAsInOnnx},
    {"HardSwish", kAsInOnnx},
    {"Hardmax", forEachInput<[](LayerCtx c, In x) { return c.call("Hardmax", {x}, {{"axis", c.axis(x, -1)}}); }>},
    {"Identity", forEachInput<dropout>},
    {"Log", kAsInOnnx},
    {"Mish", kAsInOnnx},
    {"Not", forEachInput<[](LayerCtx, In x) { return isFloat(x.type()) ? floor(1 - x) : ~x; }>},
    {"PReLU", forEachInput<parametricRelu>},
    {"Power", forEachInput<power>},
    {"ReLU", forEachInput<rectify>},
    {"ReLU6", forEachInput<[](LayerCtx c, In x) { return clamp(x, c.real("min_value", 0), c.real("max_value", 6)); }>},
    {"Reciprocal", kAsInOnnx},
    {"Round", kAsInOnnx},
    {"Selu", kAsInOnnx},
    {"Shrink", kAsInOnnx},
    {"Sigmoid", kAsInOnnx},
    {"Sign", kAsInOnnx},
    {"Silence", forEachInput<dropout>},
    {"Sin", kAsInOnnx},
    {"Sinh", kAsInOnnx},
    {"SoftMax", forEachInput<normalizedExponential>},
    {"Softmax", forEachInput<normalizedExponential>},
    {"Softplus", kAsInOnnx},
    {"Softsign", kAsInOnnx},
    {"Sqrt", kAsInOnnx},
    {"Swish", kAsInOnnx},
    {"Tan", kAsInOnnx},
    {"TanH", forEachInput<[](LayerCtx, In x) { return tanh(x); }>},
    {"ThresholdedRelu", kAsInOnnx},
};

}  // namespace

LayerFamily activationLayers() { return {"Activations", kTypes}; }

}  // namespace cv::dnn_cuda
