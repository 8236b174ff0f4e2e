#pragma once

#include <concepts>
#include <variant>

#include "graph/builder.hpp"

// Arithmetic on Terms, with NumPy's broadcasting. Types never convert by themselves.
namespace cv::dnn_cuda {

/// A Term, or a number that takes the type of the Term that it meets.
class Argument {
public:
    Argument(const Term& term) : value_(term) {}
    Argument(std::floating_point auto number) : value_(static_cast<double>(number)) {}
    Argument(std::integral auto number) : value_(static_cast<std::int64_t>(number)) {}

    [[nodiscard]] const Term* term() const { return std::get_if<Term>(&value_); }
    [[nodiscard]] Term like(const Term& other) const;

private:
    std::variant<Term, double, std::int64_t> value_;
};

/// One of the scalar functions. At least one argument is a Term.
Term apply(Opcode opcode, const Term& x);
Term apply(Opcode opcode, const Argument& a, const Argument& b);

Term cast(const Term& x, DataType type);
Term bitCast(const Term& x, DataType type);
Term select(const Term& condition, const Argument& ifTrue, const Argument& ifFalse);

inline Term operator+(const Argument& a, const Argument& b) { return apply(Opcode::Add, a, b); }
inline Term operator-(const Argument& a, const Argument& b) { return apply(Opcode::Subtract, a, b); }
inline Term operator*(const Argument& a, const Argument& b) { return apply(Opcode::Multiply, a, b); }
inline Term operator/(const Argument& a, const Argument& b) { return apply(Opcode::Divide, a, b); }
inline Term operator%(const Argument& a, const Argument& b) { return apply(Opcode::Remainder, a, b); }
inline Term operator-(const Term& x) { return apply(Opcode::Negate, x); }
inline Term operator<(const Argument& a, const Argument& b) { return apply(Opcode::Less, a, b); }
inline Term operator>(const Argument& a, const Argument& b) { return b < a; }
inline Term operator<=(const Argument& a, const Argument& b) { return apply(Opcode::LessOrEqual, a, b); }
inline Term operator>=(const Argument& a, const Argument& b) { return b <= a; }
inline Term operator&(const Argument& a, const Argument& b) { return apply(Opcode::BitAnd, a, b); }
inline Term operator|(const Argument& a, const Argument& b) { return apply(Opcode::BitOr, a, b); }
/// Logical on bools, bitwise on integers.
inline Term operator~(const Term& x) { return apply(Opcode::BitXor, x, -1); }
inline Term equal(const Argument& a, const Argument& b) { return apply(Opcode::Equal, a, b); }
inline Term minimum(const Argument& a, const Argument& b) { return apply(Opcode::Minimum, a, b); }
inline Term maximum(const Argument& a, const Argument& b) { return apply(Opcode::Maximum, a, b); }
inline Term clamp(const Term& x, const Argument& low, const Argument& high) { return minimum(maximum(x, low), high); }
inline Term abs(const Term& x) { return apply(Opcode::Absolute, x); }
inline Term exp(const Term& x) { return apply(Opcode::Exp, x); }
inline Term log(const Term& x) { return apply(Opcode::Log, x); }
inline Term sqrt(const Term& x) { return apply(Opcode::Sqrt, x); }
inline Term tanh(const Term& x) { return apply(Opcode::Tanh, x); }
inline Term sigmoid(const Term& x) { return apply(Opcode::Sigmoid, x); }
inline Term floor(const Term& x) { return apply(Opcode::Floor, x); }
inline Term ceil(const Term& x) { return apply(Opcode::Ceil, x); }
inline Term roundToEven(const Term& x) { return apply(Opcode::RoundToEven, x); }

/// In the type that arithmetic on it is done in, so that no step in between is stored in 16 bits.
inline Term widen(const Term& x) { return cast(x, widened(x.type())); }

/// A scalar of the combiner's identity.
Term identity(Builder& builder, Opcode combiner, DataType type);

/// Casts a float to an integer type, clamped to that type's range.
Term saturate(const Term& x, DataType type);

/// Combines with Add, Multiply, Minimum or Maximum. The reduced axes stay, with extent 1.
Term reduce(Opcode combiner, const Term& x, Axes axes);
inline Term sum(const Term& x, const Axes& axes) { return reduce(Opcode::Add, x, axes); }
Term mean(const Term& x, const Axes& axes);

/// (batch..., m, k) times (batch..., k, n).
Term matmul(const Term& a, const Term& b);

/// The scalar function of `op`, if it applies a single one to its operands in order.
[[nodiscard]] std::optional<Opcode> soleFunctionOf(const Op& op);

/// A Map of one instruction, whose arguments are loads of `operands`.
Term mapInstruction(Instruction instruction, const Terms& operands, DataType type);

}  // namespace cv::dnn_cuda
