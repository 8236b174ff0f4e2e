#include "graph/quantization.hpp"

#include "ops/convolution.hpp"
#include "ops/linear.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

/// A scale or zero point, for the whole of `x`, for each index along an axis, or for each block of them.
Term parameter(Ctx c, std::size_t index, const Term& x, DataType type) {
    const Term given = cast(c.inputOr(index, 0, x), type);
    if (given.count() == 1) return reshape(given, {});
    const int axis = c.axis(x, 1);
    const std::int64_t block = c.integer("block_size", 0);
    return block > 0 ? take(given, axis, iota(c.builder(), x.extent(axis), DataType::Int32) / block)
                     : alongAxis(given, axis, x.rank());
}

Outputs quantizeLinear(Ctx c) {
    const Term x = cast(c.input(0), DataType::Float);
    const DataType type = c.hasInput(2) ? c.input(2).type() : c.dataType("output_dtype", DataType::UInt8);
    return quantize(x / parameter(c, 1, x, x.type()), parameter(c, 2, x, x.type()), type);
}

Outputs dequantizeLinear(Ctx c) {
    const Term x = c.input(0);
    const Term y =
        centred(x, parameter(c, 2, x, DataType::Int32), DataType::Float) * parameter(c, 1, x, DataType::Float);
    return cast(y, c.dataType("output_dtype", c.input(1).type()));
}

Outputs dynamicQuantizeLinear(Ctx c) {
    const Term x = c.input(0);
    const auto extreme = [&](Opcode combiner) {
        return apply(combiner, reshape(reduce(combiner, x, axisRange(0, x.rank())), {}), 0);
    };
    const Term lowest = extreme(Opcode::Minimum);
    const Term range = extreme(Opcode::Maximum) - lowest;
    const Term scale = select(equal(range, 0), 1, range / 255);
    const Term zeroPoint = saturate(roundToEven(-lowest / scale), DataType::UInt8);
    return {quantize(x / scale, zeroPoint, DataType::UInt8), scale, zeroPoint};
}

/// An input that holds one number, or one for each index of an axis of `x`, or already broadcasts.
Term along(Ctx c, std::size_t index, const Term& x, int axis) {
    const Term given = cast(c.inputOr(index, 0, x), x.type());
    if (given.count() == 1) return reshape(given, {});
    return given.rank() == 1 ? alongAxis(given, axis, x.rank()) : given;
}

Term stepsOf(Ctx c, std::size_t index, std::size_t zeroPoint, int axis) {
    return centred(c.input(index), along(c, zeroPoint, cast(c.input(index), DataType::Int32), axis), DataType::Int32);
}

/// For the inputs of QLinearConv and QLinearMatMul.
Term requantize(Ctx c, const Term& sums, int inputAxis, int weightAxis) {
    const Term y = cast(sums, DataType::Float);
    return quantize(y * (along(c, 1, y, inputAxis) * along(c, 4, y, weightAxis) / along(c, 6, y, inputAxis)),
                    along(c, 7, y, inputAxis), c.input(7).type());
}

constexpr Operator kOperators[] = {
    {"ConvInteger", [](Ctx c) -> Outputs { return convolutionOf(c, stepsOf(c, 0, 2, 1), stepsOf(c, 1, 3, 0)); }},
    {"DequantizeLinear", dequantizeLinear},
    {"DynamicQuantizeLinear", dynamicQuantizeLinear},
    {"MatMulInteger", [](Ctx c) -> Outputs { return generalMatmul(stepsOf(c, 0, 2, -2), stepsOf(c, 1, 3, -1)); }},
    {"QLinearConv",
     [](Ctx c) -> Outputs {
         return requantize(c, withBias(c, convolutionOf(c, stepsOf(c, 0, 2, 1), stepsOf(c, 3, 5, 0)), 8), 1, 1);
     }},
    {"QLinearMatMul",
     [](Ctx c) -> Outputs { return requantize(c, generalMatmul(stepsOf(c, 0, 2, -2), stepsOf(c, 3, 5, -1)), -2, -1); }},
    {"QuantizeLinear", quantizeLinear},
};

}  // namespace

OperatorFamily quantizationOperators() { return {"Quantisation", kOperators}; }

}  // namespace cv::dnn_cuda
