// OpenCV's layers on int8. Most are a float layer between a dequantisation and a quantisation.
#include "graph/quantization.hpp"
#include "layers/layer_table.hpp"
#include "ops/activation.hpp"

namespace cv::dnn_cuda {
namespace {

Term bytesOf(LayerCtx c, std::size_t index) { return cast(c.input(index), DataType::Int8); }

Term stepsOf(LayerCtx c, std::size_t index, double zeroPoint, DataType type = DataType::Float) {
    return centred(bytesOf(c, index), c.scalar(zeroPoint), type);
}

Term valuesOf(LayerCtx c) { return stepsOf(c, 0, c.real("input_zeropoint", 0)) * c.real("input_scale", 1); }

Term fromSteps(LayerCtx c, const Term& steps) {
    return quantize(steps, c.scalar(c.real("zeropoints", 0)), DataType::Int8);
}

Term fromValues(LayerCtx c, const Term& values) { return fromSteps(c, values / c.real("scales", 1)); }

/// The float layer of that type, with this one's parameters, on other inputs and blobs.
Term inFloats(LayerCtx c, std::string_view type, const Terms& inputs, std::size_t blobs) {
    LayerDescription layer = c.description();
    layer.blobs.erase(layer.blobs.begin() + narrow<std::ptrdiff_t>(blobs), layer.blobs.end());
    Node node = c.node().node();
    node.inputs.resize(inputs.size());
    const NodeContext context(node, {inputs.begin(), inputs.end()}, c.builder(), c.node().surroundings());
    return findLayerType(type)->lower(LayerContext(context, layer, c.results())).terms.at(0);
}

/// Its bias has the input's zero point folded in, which padding must therefore hold.
Outputs convolve(LayerCtx c) {
    const Term filter = c.blob(0, DataType::Int32);
    const std::int64_t zero = c.integer("input_zeropoint", 0);
    const Term bias = flatten(c.blob(1, DataType::Int32)) + flatten(sum(filter, axisRange(1, filter.rank()))) * zero;
    const Term sums =
        inFloats(c, "Convolution", {stepsOf(c, 0, static_cast<double>(zero), DataType::Int32), filter, bias}, 0);
    return fromSteps(c, cast(sums, DataType::Float) * alongAxis(c.blob(2), 1, sums.rank()));
}

Outputs innerProduct(LayerCtx c) {
    const Term x = cast(bytesOf(c, 0), DataType::Int32);
    const int axis = c.axis(x, 1);
    const Term rows = mergeAxes(unsqueeze(x, 0), axis + 1, x.rank() - axis);
    const Term weights = reshape(c.blob(0, DataType::Int32), {c.blob(1).count(), rows.extent(-1)});
    const Term sums = matmul(rows, swapAxes(weights, 0, 1)) + flatten(c.blob(1, DataType::Int32));
    return fromSteps(c, cast(sums, DataType::Float) * flatten(c.blob(2)));
}

Outputs pooling(LayerCtx c) {
    if (c.choice("pool", {"max", "ave", "sum"}) == "max") return inFloats(c, "Pooling", {bytesOf(c, 0)}, 0);
    const Term steps = stepsOf(c, 0, c.real("input_zeropoint", c.real("zeropoints", 0)));
    return fromSteps(c, inFloats(c, "Pooling", {steps}, 0) * c.real("multiplier", 1));
}

/// Its coefficients and offset lead from the inputs' bytes to the output's.
Outputs eltwise(LayerCtx c) {
    const std::string_view operation = c.choice("operation", {"sum", "prod", "max"});
    Terms inputs;
    for (std::size_t i = 0; i < c.inputCount(); ++i) {
        const Term steps = stepsOf(c, i, operation == "prod" ? c.reals("input_zeropoints").at(i) : 0);
        inputs.push_back(operation == "prod" ? steps * c.reals("coeff").at(i) : steps);
    }
    const Term result = inFloats(c, "Eltwise", inputs, 0);
    return quantize(operation == "max" ? result : result + c.real("offset", 0), c.scalar(0), DataType::Int8);
}

Outputs batchNorm(LayerCtx c) {
    const Term x = valuesOf(c);
    return fromValues(c, x * alongAxis(c.blob(0), 1, x.rank()) + alongAxis(c.blob(1), 1, x.rank()));
}

template <bool Shifts>
Outputs scale(LayerCtx c) {
    Terms inputs;
    for (std::size_t i = 0; i < c.inputCount(); ++i)
        inputs.push_back(stepsOf(c, i, c.reals("input_zeropoints").at(i)) * c.reals("input_scales").at(i));
    return fromValues(c, inFloats(c, Shifts ? "Shift" : "Scale", inputs, c.blobCount()));
}

Outputs lookUp(LayerCtx c) {
    if (c.blobCount() == 0) return c.input(0);
    return take(flatten(c.blob(0, DataType::Int8)), 0, cast(bytesOf(c, 0), DataType::Int32) + 128);
}

Outputs normalizedExponential(LayerCtx c) {
    const Term x = valuesOf(c);
    const int axis = c.axis(x, 1);
    const Term shares = softmax(x, c.flag("coerced_2d") ? axisRange(axis, x.rank()) : Axes{axis});
    const Term y = c.flag("log_softmax") ? log(shares) : shares;
    return isFloat(c.results().at(0).type) ? y : fromValues(c, y);
}

/// Its parameters may be inputs too.
template <bool Quantizes>
Outputs convert(LayerCtx c) {
    const auto parameter = [&](std::size_t index, std::string_view name, DataType type) {
        if (index < c.inputCount()) return flatten(cast(c.input(index), type));
        return c.builder().vector(type, c.has(name) ? c.reals(name) : std::vector{index == 1 ? 1.0 : 0.0});
    };
    return c.call(Quantizes ? "QuantizeLinear" : "DequantizeLinear",
                  {Quantizes ? c.input(0) : bytesOf(c, 0), parameter(1, "scales", DataType::Float),
                   parameter(2, "zeropoints", DataType::Int8)},
                  {{"axis", c.integer("axis", 1)}, {"block_size", c.integer("block_size", 0)}});
}

Outputs requantize(LayerCtx c) {
    return quantize(affine(stepsOf(c, 0, 0), c.real("scale", 1), c.real("shift", 0)), c.scalar(0), DataType::Int8);
}

/// OpenCV drops the fraction.
Outputs resize(LayerCtx c) {
    Terms inputs = c.inputs();
    inputs[0] = cast(inputs[0], DataType::Float);
    return inFloats(c, "Resize", inputs, 0);
}

constexpr LayerType kTypes[] = {
    {"AbsValInt8", lookUp},
    {"BNLLInt8", lookUp},
    {"BatchNormInt8", batchNorm},
    {"ConvolutionInt8", convolve},
    {"Dequantize", convert<false>},
    {"ELUInt8", lookUp},
    {"EltwiseInt8", eltwise},
    {"HardSwishInt8", lookUp},
    {"InnerProductInt8", innerProduct},
    {"MishInt8", lookUp},
    {"PoolingInt8", pooling},
    {"Quantize", convert<true>},
    {"ReLU6Int8", lookUp},
    {"ReLUInt8", lookUp},
    {"Requantize", requantize},
    {"ResizeInt8", resize},
    {"ScaleInt8", scale<false>},
    {"ShiftInt8", scale<true>},
    {"SigmoidInt8", lookUp},
    {"SoftMaxInt8", normalizedExponential},
    {"SoftmaxInt8", normalizedExponential},
    {"SwishInt8", lookUp},
    {"TanHInt8", lookUp},
};

}  // namespace

LayerFamily quantizedLayers() { return {"Quantised; and any layer of shapes with Int8 after its name", kTypes}; }

}  // namespace cv::dnn_cuda
