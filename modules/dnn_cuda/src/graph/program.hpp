#pragma once

#include <optional>
#include <vector>

#include "graph/constant.hpp"
#include "graph/primitive.hpp"

namespace cv::dnn_cuda {

using ValueId = int;
using Op = Operation<ValueId>;

struct Value {
    DataType type = DataType::Float;
    Shape shape;
    std::optional<Constant> constant;
    int producer = -1;      ///< an index into the program's ops; negative for inputs and constants
    bool narrowed = false;  ///< stored in FP16 though the model has it in FP32, so it may overflow
};

/// Primitives on values of known shape, each value written once, in an order that can be run.
struct Program {
    std::vector<Value> values;
    std::vector<Op> ops;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;

    [[nodiscard]] const Op* producerOf(ValueId value) const {
        return values[value].producer < 0 ? nullptr : &ops[values[value].producer];
    }
};

/// Stands for the program's caller among the readers of an output.
inline constexpr int kCaller = -1;

/// For each value, the ops that read it, each once.
[[nodiscard]] std::vector<std::vector<int>> readersOf(const Program& program);

/// Drops the ops that no output needs.
void removeDeadOps(Program& program);

}  // namespace cv::dnn_cuda
