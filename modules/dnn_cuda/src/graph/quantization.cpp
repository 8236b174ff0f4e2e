#include "graph/quantization.hpp"

#include <algorithm>

namespace cv::dnn_cuda {
namespace {

bool isAll(const Term& x, double number) {
    return x.constant() != nullptr &&
           std::ranges::all_of(x.constant()->tensor().values<double>(), [&](double value) { return value == number; });
}

}  // namespace

Term quantize(const Term& steps, const Term& zeroPoint, DataType type) {
    const Term zero = cast(zeroPoint, steps.type());
    if (!isByte(type) || steps.type() != DataType::Float) return saturate(roundToEven(steps) + zero, type);
    // A GPU rounds and converts at a fraction of the rate at which it adds. A sum of this size has no fraction, and its
    // low bits are the integer.
    constexpr double kNoFraction = 0x1.8p23;
    const int lowest = type == DataType::Int8 ? -128 : 0;
    const Term rounded = bitCast(clamp(steps, lowest - zero, lowest + 255 - zero) + kNoFraction, DataType::Int32);
    return cast(isAll(zero, 0) ? rounded : rounded + cast(zero, DataType::Int32), type);
}

Term centred(const Term& integers, const Term& zeroPoint, DataType type) {
    if (isAll(zeroPoint, 0)) return cast(integers, type);
    // Products pad with zeros, and so are simplest where that is the zero point. The other kind of byte may make it so.
    const bool isSigned = integers.type() == DataType::Int8;
    if (isByte(integers.type()) && integers.producer() != nullptr && isAll(zeroPoint, isSigned ? -128 : 128))
        return cast(cast(apply(Opcode::BitXor, integers, 128), isSigned ? DataType::UInt8 : DataType::Int8), type);
    if (isByte(integers.type())) return cast(integers, type) - cast(zeroPoint, type);
    return cast(cast(integers, DataType::Int32) - cast(zeroPoint, DataType::Int32), type);
}

Term roundedToSteps(const Term& x, double lowest, double highest) {
    const DataType type = lowest < 0 ? DataType::Int8 : DataType::UInt8;
    const double step = std::max(-lowest, highest) / (lowest < 0 ? 127 : 255);
    return cast(quantize(x * (1 / step), x.builder().scalar(type, 0.0), type), x.type()) * step;
}

}  // namespace cv::dnn_cuda
