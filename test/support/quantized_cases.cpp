#include "support/quantized_cases.hpp"

namespace cv::dnn_cuda::test {
namespace {

using M = TestModel;
using enum DataType;

Name quantized(M& m, const Name& x, DataType type, double zero) {
    return m.node("QuantizeLinear", {x, m.scalar(1.0 / 32), m.scalar(zero, type)});
}

Name onSteps(M& m, const Name& x, DataType type, double zero) {
    return m.node("DequantizeLinear", {quantized(m, x, type, zero), m.scalar(1.0 / 32), m.scalar(zero, type)});
}

/// Every row and column has -128, so that its step is the one that is found.
Name bytes(M& m, const Shape& shape) {
    std::vector<int> values(elementCount(shape));
    std::mt19937 random(1);
    for (int& value : values) value = random() % 4 == 0 ? -128 : static_cast<int>(random() % 256) - 112;
    for (int& value : values) value = std::min(value, 127);
    return m.constant(Tensor::of(Int8, shape, std::vector<double>(values.begin(), values.end())));
}

Name weights(M& m, const Shape& shape, int axis) {
    std::vector<double> steps(shape[axis]);
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = i % 3 == 0 ? 0x1p-10 : 0x1p-11;
    return m.node("DequantizeLinear", {bytes(m, shape), m.constant(Tensor::of(Float, {shape[axis]}, steps))},
                  {{"axis", axis}});
}

TestAttributes padded(std::int64_t stride = 1) { return {{"pads", Ints(4, 1)}, {"strides", Ints(2, stride)}}; }

Name residualBlock(M& m) {
    const Name x = onSteps(m, m.input({2, 160, 13, 21}), Int8, -128);
    const Name y = onSteps(m, m.node("Conv", {x, weights(m, {160, 160, 3, 3}, 0)}, padded()), Int8, 3);
    return onSteps(m, m.node("Relu", {m.node("Add", {y, x})}), UInt8, 0);
}

Name paddedAtAZeroPoint(M& m) {
    return m.node("Conv", {onSteps(m, m.input({3, 48, 14, 19}), UInt8, 77), weights(m, {40, 48, 3, 3}, 0)}, padded(2));
}

Name pooledBytes(M& m) {
    const Name x = m.node("MaxPool", {onSteps(m, m.input({2, 64, 41, 39}), Int8, 7)},
                          {{"kernel_shape", Ints{3, 3}}, {"pads", Ints(4, 1)}, {"strides", Ints{2, 2}}});
    return quantized(m, m.node("Conv", {x, weights(m, {128, 64, 1, 1}, 0)}), UInt8, 100);
}

Name signedPointwise(M& m) {
    const Name y = m.node("Conv", {onSteps(m, m.input({4, 64, 30, 30}), UInt8, 128), weights(m, {64, 64, 1, 1}, 0)});
    return quantized(m, y, Int8, -5);
}

Name deepProduct(M& m) {
    const Name rows = m.node("Flatten", {onSteps(m, m.input({197, 8, 130}), Int8, 9)});
    return m.node("MatMul", {rows, weights(m, {1040, 136}, 1)});
}

Name oddGroups(M& m) {
    const Name one = m.scalar(1);
    return m.node("QLinearConv",
                  {quantized(m, m.input({1, 6, 9, 7}), UInt8, 100), m.scalar(0x1p-8), m.scalar(100, UInt8),
                   bytes(m, {10, 3, 3, 2}), one, m.scalar(0, Int8), one, m.scalar(128, UInt8)},
                  {{"pads", Ints{1, 0, 2, 1}}, {"group", 2}});
}

Name zeroPointAtRunTime(M& m) {
    return m.node("MatMulInteger", {m.input({2, 19, 48}, UInt8), bytes(m, {48, 21}), m.input({}, UInt8)});
}

}  // namespace

std::vector<LayerCase> quantizedCases() {
    return {{"QuantizedResidualBlock", residualBlock}, {"PaddedAtAZeroPoint", paddedAtAZeroPoint},
            {"SignedPointwise", signedPointwise},      {"PooledBytes", pooledBytes},
            {"DeepQuantizedProduct", deepProduct},     {"OddQuantizedGroups", oddGroups},
            {"ZeroPointAtRunTime", zeroPointAtRunTime}};
}

}  // namespace cv::dnn_cuda::test
