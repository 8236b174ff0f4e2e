#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "graph/data_type.hpp"
#include "graph/layout.hpp"

/// X(opcode, function in kernels/scalar.h, arguments, types that it takes)
#define DNN_CUDA_SCALAR_FUNCTIONS(X)       \
    X(Add, add, 2, Any)                    \
    X(Subtract, subtract, 2, Any)          \
    X(Multiply, multiply, 2, Any)          \
    X(Divide, divide, 2, Any)              \
    X(Remainder, remainder, 2, Any)        \
    X(Power, power, 2, Any)                \
    X(Minimum, minimum, 2, Any)            \
    X(Maximum, maximum, 2, Any)            \
    X(Negate, negate, 1, Any)              \
    X(Absolute, absolute, 1, Any)          \
    X(Equal, equal, 2, Any)                \
    X(Less, less, 2, Any)                  \
    X(LessOrEqual, lessOrEqual, 2, Any)    \
    X(BitAnd, bitAnd, 2, Integers)         \
    X(BitOr, bitOr, 2, Integers)           \
    X(BitXor, bitXor, 2, Integers)         \
    X(ShiftLeft, shiftLeft, 2, Integers)   \
    X(ShiftRight, shiftRight, 2, Integers) \
    X(Exp, exp, 1, Floats)                 \
    X(Log, log, 1, Floats)                 \
    X(Log1p, log1p, 1, Floats)             \
    X(Sqrt, sqrt, 1, Floats)               \
    X(InverseSqrt, inverseSqrt, 1, Floats) \
    X(Erf, erf, 1, Floats)                 \
    X(Sigmoid, sigmoid, 1, Floats)         \
    X(Sin, sin, 1, Floats)                 \
    X(Cos, cos, 1, Floats)                 \
    X(Tan, tan, 1, Floats)                 \
    X(Asin, asin, 1, Floats)               \
    X(Acos, acos, 1, Floats)               \
    X(Atan, atan, 1, Floats)               \
    X(Sinh, sinh, 1, Floats)               \
    X(Cosh, cosh, 1, Floats)               \
    X(Tanh, tanh, 1, Floats)               \
    X(Asinh, asinh, 1, Floats)             \
    X(Acosh, acosh, 1, Floats)             \
    X(Atanh, atanh, 1, Floats)             \
    X(Floor, floor, 1, Floats)             \
    X(Ceil, ceil, 1, Floats)               \
    X(RoundToEven, roundToEven, 1, Floats) \
    X(RoundToHalf, roundToHalf, 1, Floats) \
    X(RoundToBFloat16, roundToBFloat16, 1, Floats)

namespace cv::dnn_cuda {

enum class Opcode : std::uint8_t {
    Result,      ///< the element that the operation's primitive computed
    RowSum,      ///< of a MatMul in FP16: the sum of this position's row of the first factor
    RowSquares,  ///< and that of its squares
    Load,        ///< of an operand, at this position
    Fetch,       ///< the same, but the operand has one more axis for each argument, which indexes it (clamped)
    Literal,
    Convert,
    BitCast,
    Select,  ///< condition, if true, if false
    Reduce,  ///< the argument, combined over the expression's reduced axes
#define DNN_CUDA_ENUMERATOR(opcode, ...) opcode,
    DNN_CUDA_SCALAR_FUNCTIONS(DNN_CUDA_ENUMERATOR)
#undef DNN_CUDA_ENUMERATOR
};

enum class Domain : std::uint8_t { Any, Integers, Floats };

struct ScalarFunction {
    std::string_view name;
    int arity = 0;
    Domain domain = Domain::Any;
};

/// For the opcodes of DNN_CUDA_SCALAR_FUNCTIONS.
[[nodiscard]] const ScalarFunction& scalarFunction(Opcode opcode);

/// A value of any type, as the bits of its 64-bit type (see visitWidest).
using Word = std::uint64_t;

/// What Add, Multiply, Minimum or Maximum give for no elements.
[[nodiscard]] Word identityOf(Opcode combiner, DataType type);

struct Instruction {
    Opcode opcode = Opcode::Literal;
    DataType type = DataType::Float;  ///< never a 16-bit float: see `widened`
    std::vector<int> arguments;       ///< earlier instructions
    int operand = 0;                  ///< of Load and Fetch
    Word literal = 0;
    Opcode combiner = Opcode::Add;  ///< of Reduce

    bool operator==(const Instruction&) const = default;
    [[nodiscard]] auto fields() const { return std::tie(opcode, type, arguments, operand, literal, combiner); }
    [[nodiscard]] bool readsOperand() const { return opcode == Opcode::Load || opcode == Opcode::Fetch; }
};

/// Straight-line code that runs at every position of `shape`. Its last instruction is stored.
/// Operands and the output broadcast along their unit axes; the output has such axes only where they are reduced.
struct Expression {
    Shape shape;
    Axes reducedAxes;
    std::vector<Instruction> code;

    [[nodiscard]] auto fields() const { return std::tie(shape, reducedAxes, code); }

    /// Stores the primitive's result as it is.
    [[nodiscard]] static Expression result(DataType type, Shape shape);
    /// Stores operand 0.
    [[nodiscard]] static Expression copy(DataType type, Shape shape);

    [[nodiscard]] bool has(Opcode opcode) const;

    /// The instructions that `target` needs, itself included, in order. They stop short of reductions.
    [[nodiscard]] std::vector<int> dependenciesOf(int target) const;
};

}  // namespace cv::dnn_cuda
