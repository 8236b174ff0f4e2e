#pragma once

#include <vector>

#include "graph/expression.hpp"
#include "graph/tensor.hpp"
#include "scalar.h"

namespace cv::dnn_cuda {

/// `result` is what Opcode::Result reads, if the expression has one.
void evaluateExpression(const Expression& expression, const Tensor& result, const std::vector<Tensor>& operands,
                        const Tensor& output);

/// One step of a reduction, scan or scatter. Opcode::Select takes the new value.
template <class T>
T combine(Opcode combiner, T sofar, T value) {
    switch (combiner) {
        case Opcode::Add: return kernels::scalar::add(sofar, value);
        case Opcode::Multiply: return kernels::scalar::multiply(sofar, value);
        case Opcode::Minimum: return kernels::scalar::minimum(sofar, value);
        case Opcode::Maximum: return kernels::scalar::maximum(sofar, value);
        default: return value;
    }
}

}  // namespace cv::dnn_cuda
