#include <limits>

#include "ops/activation.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

/// Before operator set 7, the second operand is aligned at the attribute "axis".
Term secondOperand(Ctx c) {
    const Term b = c.input(1);
    if (c.opset() >= 7 || !c.has("axis") || !c.flag("broadcast")) return b;
    const int trailing = c.input(0).rank() - c.axis(c.input(0), 0) - b.rank();
    return reshape(b, joined(b.shape(), Shape(std::max(trailing, 0), 1)));
}

template <Opcode Function>
Outputs unary(Ctx c) {
    return apply(Function, c.input(0));
}

template <Opcode Function>
Outputs binary(Ctx c) {
    return apply(Function, c.input(0), secondOperand(c));
}

template <Opcode Function>
Outputs swapped(Ctx c) {
    return apply(Function, secondOperand(c), c.input(0));
}

template <Opcode Function>
Outputs variadic(Ctx c) {
    const Terms inputs = c.inputs();
    Term total = inputs[0];
    for (const Term& input : std::span(inputs).subspan(1)) total = apply(Function, total, input);
    return total;
}

Outputs power(Ctx c) {
    const Term x = c.input(0);
    const Term exponent = secondOperand(c);
    if (exponent.constant() != nullptr && exponent.count() == 1 && exponent.rank() <= x.rank()) {
        const double value = exponent.constant()->tensor().values<double>()[0];
        if (value == 1) return x;
        if (value == 2) return x * x;
        if (value == 3) return x * x * x;
        if (value == 0.5 && isFloat(x.type())) return sqrt(x);
    }
    const DataType type = isFloat(exponent.type()) && !isFloat(x.type()) ? DataType::Double : widened(x.type());
    return cast(apply(Opcode::Power, cast(x, type), cast(exponent, type)), x.type());
}

Outputs modulo(Ctx c) {
    const Term divisor = c.input(1);
    const Term rest = c.input(0) % divisor;
    if (c.flag("fmod")) return rest;
    return select(~equal(rest, 0) & ~equal(rest < 0, divisor < 0), rest + divisor, rest);
}

Outputs sign(Ctx c) {
    const Term x = c.input(0);
    return select(x > 0, 1, select(x < 0, -1, x));
}

Outputs isInfinite(Ctx c) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const Term x = c.input(0);
    return (equal(x, kInfinity) & c.flag("detect_positive", true)) |
           (equal(x, -kInfinity) & c.flag("detect_negative", true));
}

Outputs bitShift(Ctx c) {
    const bool left = c.choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
    return apply(left ? Opcode::ShiftLeft : Opcode::ShiftRight, c.input(0), c.input(1));
}

constexpr Operator kOperators[] = {
    {"Abs", unary<Opcode::Absolute>},
    {"Acos", unary<Opcode::Acos>},
    {"Acosh", unary<Opcode::Acosh>},
    {"Add", binary<Opcode::Add>},
    {"And", binary<Opcode::BitAnd>},
    {"Asin", unary<Opcode::Asin>},
    {"Asinh", unary<Opcode::Asinh>},
    {"Atan", unary<Opcode::Atan>},
    {"Atanh", unary<Opcode::Atanh>},
    {"BitCast", [](Ctx c) -> Outputs { return bitCast(c.input(0), dataTypeOfCode(c.required<std::int64_t>("to"))); },
     "16-bit floats"},
    {"BitShift", bitShift},
    {"BitwiseAnd", binary<Opcode::BitAnd>},
    {"BitwiseNot", [](Ctx c) -> Outputs { return ~c.input(0); }},
    {"BitwiseOr", binary<Opcode::BitOr>},
    {"BitwiseXor", binary<Opcode::BitXor>},
    {"Cast", [](Ctx c) -> Outputs { return cast(c.input(0), dataTypeOfCode(c.required<std::int64_t>("to"))); }},
    {"CastLike", [](Ctx c) -> Outputs { return cast(c.input(0), c.input(1).type()); }},
    {"Ceil", unary<Opcode::Ceil>},
    {"Cos", unary<Opcode::Cos>},
    {"Cosh", unary<Opcode::Cosh>},
    {"Div", binary<Opcode::Divide>},
    {"Equal", binary<Opcode::Equal>},
    {"Erf", [](Ctx c) -> Outputs { return erf(c.input(0)); }},
    {"Exp", unary<Opcode::Exp>},
    {"Floor", unary<Opcode::Floor>},
    {"Greater", swapped<Opcode::Less>},
    {"GreaterOrEqual", swapped<Opcode::LessOrEqual>},
    {"IsInf", isInfinite},
    {"IsNaN", [](Ctx c) -> Outputs { return ~equal(c.input(0), c.input(0)); }},
    {"Less", binary<Opcode::Less>},
    {"LessOrEqual", binary<Opcode::LessOrEqual>},
    {"Log", unary<Opcode::Log>},
    {"Max", variadic<Opcode::Maximum>},
    {"Mean", [](Ctx c) -> Outputs { return variadic<Opcode::Add>(c).terms[0] / c.inputs().size(); }},
    {"Min", variadic<Opcode::Minimum>},
    {"Mod", modulo},
    {"Mul", binary<Opcode::Multiply>},
    {"Neg", unary<Opcode::Negate>},
    {"Not", [](Ctx c) -> Outputs { return ~c.input(0); }},
    {"Or", binary<Opcode::BitOr>},
    {"Pow", power},
    {"Reciprocal", [](Ctx c) -> Outputs { return 1 / c.input(0); }},
    {"Round", unary<Opcode::RoundToEven>},
    {"Sign", sign},
    {"Sin", unary<Opcode::Sin>},
    {"Sinh", unary<Opcode::Sinh>},
    {"Sqrt", unary<Opcode::Sqrt>},
    {"Sub", binary<Opcode::Subtract>},
    {"Sum", variadic<Opcode::Add>},
    {"Tan", unary<Opcode::Tan>},
    {"Where", [](Ctx c) -> Outputs { return select(c.input(0), c.input(1), c.input(2)); }},
    {"Xor", binary<Opcode::BitXor>},
};

}  // namespace

OperatorFamily arithmeticOperators() { return {"Arithmetic and logic", kOperators}; }

}  // namespace cv::dnn_cuda
