#pragma once

#include <optional>

#include "graph/builder.hpp"

// Questions about how a value was made, before fusion.
namespace cv::dnn_cuda {

inline Term operandOf(const Term& x, std::size_t index) { return {x.builder(), x.producer()->operands[index]}; }
inline Term inputOf(const Term& x, std::size_t index) { return {x.builder(), x.producer()->inputs[index]}; }

inline bool applies(const Term& x, Opcode opcode) {
    return x.producer() != nullptr && x.producer()->is<Map>() && x.producer()->expression.code.back().opcode == opcode;
}

inline std::optional<double> numberOf(const Term& x) {
    if (x.constant() == nullptr || x.count() != 1) return std::nullopt;
    return x.constant()->tensor().values<double>()[0];
}

/// What `total` combines along the last axis, if that is all that it does.
inline std::optional<Term> reducedRows(const Term& total, Opcode combiner) {
    const bool matches = applies(total, Opcode::Reduce) &&
                         total.producer()->expression.code.back().combiner == combiner &&
                         total.producer()->expression.reducedAxes == Axes{total.rank() - 1};
    return matches ? std::optional(operandOf(total, 0)) : std::nullopt;
}

/// Whether an op moves whole rows of its input, and no more.
inline bool keepsRows(const Op& op, const Shape& source) {
    const Shape& shape = op.expression.shape;
    if (source.empty() || shape.empty() || source.back() != shape.back()) return false;
    const auto* moved = op.as<Restride>();
    return moved != nullptr ? moved->view.axes.back() == StridedView::Axis{rankOf(source) - 1, 1} : op.is<Reshape>();
}

/// For a function whose two operands may be swapped: the one that is not a constant, and the one that is.
inline std::optional<std::pair<Term, Term>> withConstant(const Term& x, Opcode function) {
    for (std::size_t side = 0; side < 2 && applies(x, function); ++side) {
        if (operandOf(x, side).constant() != nullptr) return std::pair(operandOf(x, 1 - side), operandOf(x, side));
    }
    return std::nullopt;
}

}  // namespace cv::dnn_cuda
