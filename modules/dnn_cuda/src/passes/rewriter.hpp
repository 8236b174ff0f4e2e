#pragma once

#include <functional>

#include "graph/builder.hpp"

namespace cv::dnn_cuda {

/// How many views and reshapes a pass looks behind. A file may chain any number, and the stack is short.
inline constexpr int kMostMoves = 64;

/// The axis of a product's result that runs over the rows of its weights.
[[nodiscard]] inline int channelAxis(const Op& product) {
    return product.is<Convolution>() ? 1 : rankOf(product.expression.shape) - 1;
}

/// Builds a program again, op by op, so that a pass can say what it wants with the Builder's algebra.
class Rewriter {
public:
    explicit Rewriter(const Program& program);

    /// `rebuild` returns the new value of each op's output.
    [[nodiscard]] Program run(const std::function<Term(const Op&)>& rebuild);

    /// The new value of an old one.
    [[nodiscard]] Term operator[](ValueId value);
    [[nodiscard]] Terms termsOf(const std::vector<ValueId>& values);

    /// The op as it was.
    Term copy(const Op& op);

    /// The readers of an old value.
    [[nodiscard]] const std::vector<int>& readers(ValueId value) const { return readers_[value]; }

private:
    const Program& program_;
    std::vector<std::vector<int>> readers_;
    Builder builder_;
    Terms terms_;
};

}  // namespace cv::dnn_cuda
