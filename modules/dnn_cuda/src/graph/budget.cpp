#include "graph/budget.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda {
namespace {

/// For each position of the op's expression.
std::int64_t stepsOf(const Op& op, const std::vector<Constant>& sources) {
    constexpr std::int64_t kProductsInStep = 16;  // they are vectorised
    if (const auto* pool = op.as<Pool>()) return elementCount(pool->window.extents);
    if (op.is<Suppress>()) return sources[0].shape()[1];
    if (op.is<MatMul>()) return 1 + sources[1].shape().back() / kProductsInStep;
    if (op.is<Convolution>()) return 1 + elementCount(std::span(sources[1].shape()).subspan(1)) / kProductsInStep;
    return 1;
}

}  // namespace

void Budget::spendOnOperation() { limits::kOperations.require(++operations_); }

void Budget::spendOnConstant(const Shape& shape, std::int64_t stepsEach) {
    const std::int64_t count = elementCount(shape);
    withContext([&] { return "the shape " + toString(shape); }, [&] { limits::kConstantElements.require(count); });
    folding_ = checkedSum(folding_, checkedProduct(count, stepsEach));
    limits::kFoldingWork.require(folding_);
}

void Budget::spendOnFolding(const Op& op, const std::vector<Constant>& sources, const Shape& shape) {
    // A view is free until it is stored, and only one that broadcasts is larger than what was paid for.
    if (op.is<Restride>() && elementCount(shape) <= elementCount(sources[0].shape())) return;
    spendOnConstant(op.expression.shape, stepsOf(op, sources));
}

Budget::Unrolling::Unrolling(Budget& budget, std::int64_t steps) : budget_(budget), outer_(budget.repeats_) {
    limits::kSteps.require(steps);
    limits::kNestedSteps.require(outer_ * steps);
    budget.repeats_ *= std::max<std::int64_t>(steps, 1);
}

}  // namespace cv::dnn_cuda
