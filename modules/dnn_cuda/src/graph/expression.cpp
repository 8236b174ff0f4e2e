#include "graph/expression.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace cv::dnn_cuda {

const ScalarFunction& scalarFunction(Opcode opcode) {
#define DNN_CUDA_ROW(opcode, function, arity, domain) ScalarFunction{#function, arity, Domain::domain},
    static constexpr std::array kFunctions{DNN_CUDA_SCALAR_FUNCTIONS(DNN_CUDA_ROW)};
#undef DNN_CUDA_ROW
    return kFunctions.at(static_cast<std::size_t>(opcode) - static_cast<std::size_t>(Opcode::Add));
}

Word identityOf(Opcode combiner, DataType type) {
    if (combiner == Opcode::Add) return 0;
    if (combiner == Opcode::Multiply) return isFloat(type) ? std::bit_cast<Word>(1.0) : 1;
    const bool largest = combiner == Opcode::Minimum;
    return visitType(type, [&]<class T>(T) {
        if constexpr (std::is_integral_v<T>) {
            return static_cast<Word>(largest ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min());
        } else {
            return std::bit_cast<Word>((largest ? 1 : -1) * std::numeric_limits<double>::infinity());
        }
    });
}

Expression Expression::result(DataType type, Shape shape) {
    return {.shape = std::move(shape), .code = {{.opcode = Opcode::Result, .type = widened(type)}}};
}

Expression Expression::copy(DataType type, Shape shape) {
    return {.shape = std::move(shape), .code = {{.opcode = Opcode::Load, .type = widened(type)}}};
}

bool Expression::has(Opcode opcode) const { return std::ranges::contains(code, opcode, &Instruction::opcode); }

std::vector<int> Expression::dependenciesOf(int target) const {
    std::vector<bool> needed(target + 1);
    needed[target] = true;
    for (int i = target; i >= 0; --i) {
        if (code[i].opcode == Opcode::Reduce) needed[i] = false;
        if (!needed[i]) continue;
        for (const int argument : code[i].arguments) needed[argument] = true;
    }
    std::vector<int> dependencies;
    for (int i = 0; i <= target; ++i) {
        if (needed[i]) dependencies.push_back(i);
    }
    return dependencies;
}

}  // namespace cv::dnn_cuda
