#pragma once

#include "graph/algebra.hpp"

// The activations that other operators use too.
namespace cv::dnn_cuda {

inline Term relu(const Term& x) { return maximum(x, 0); }
inline Term leakyRelu(const Term& x, const Argument& slope) { return select(x < 0, x * slope, x); }
inline Term thresholdedRelu(const Term& x, double threshold) { return select(x > threshold, x, 0); }
inline Term elu(const Term& x, double alpha) { return select(x < 0, alpha * (exp(x) - 1), x); }
inline Term hardSigmoid(const Term& x, double alpha, double beta) { return clamp(x * alpha + beta, 0, 1); }
inline Term softplus(const Term& x) { return relu(x) + apply(Opcode::Log1p, exp(-abs(x))); }
inline Term softsign(const Term& x) { return x / (1 + abs(x)); }

/// GELU divides by the root of 2 first. Multiplying is far cheaper, and erf hides the difference.
inline Term erf(const Term& x) {
    const Op* before = x.producer();
    if (before == nullptr || soleFunctionOf(*before) != Opcode::Divide || x.type() != DataType::Float)
        return apply(Opcode::Erf, x);
    const Term divisor(x.builder(), before->operands[1]);
    return apply(Opcode::Erf,
                 divisor.constant() != nullptr ? Term(x.builder(), before->operands[0]) * (1 / divisor) : x);
}

inline Term softmax(const Term& x, const Axes& axes) {
    const Term weights = exp(x - reduce(Opcode::Maximum, x, axes));
    return weights / sum(weights, axes);
}

inline Term logSoftmax(const Term& x, const Axes& axes) {
    const Term shifted = x - reduce(Opcode::Maximum, x, axes);
    return shifted - log(sum(exp(shifted), axes));
}

}  // namespace cv::dnn_cuda
