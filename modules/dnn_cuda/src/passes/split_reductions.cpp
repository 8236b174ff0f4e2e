#include <algorithm>
#include <bit>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {
namespace {

/// One block reduces a row, or, where the rows lie side by side in memory, a few dozen of them.
bool hasFewLongRows(const Shape& shape, const Axes& axes) {
    constexpr std::int64_t kLongRow = 8192;
    const std::int64_t length = elementCount(pick(shape, axes));
    const bool lastAxisAlone = axes == Axes{rankOf(shape) - 1};
    return length > kLongRow && elementCount(shape) / length < (lastAxisAlone ? 256 : 16384);
}

Term reduceInStages(Opcode combiner, const Term& x, const Axes& axes) {
    if (!hasFewLongRows(x.shape(), axes)) return reduce(combiner, x, axes);
    const int longest = std::ranges::max(axes, {}, [&](int axis) { return x.extent(axis); });
    const std::int64_t extent = x.extent(longest);
    const std::int64_t length = elementCount(pick(x.shape(), axes));
    if (extent <= 16 * length / extent) {
        Axes inner(axes.begin() + 1, axes.end());
        // The first stage keeps whole axes, so what feeds it can still be fused into it.
        while (inner.size() > 1 && hasFewLongRows(x.shape(), inner)) inner.erase(inner.begin());
        Axes outer = axes;
        outer.resize(axes.size() - inner.size());
        return reduceInStages(combiner, reduce(combiner, x, inner), outer);
    }
    const auto piece = std::int64_t{1} << (std::bit_width(static_cast<std::uint64_t>(extent)) + 1) / 2;
    const std::int64_t whole = extent / piece * piece;
    const Term pieces = splitAxis(slice(x, longest, 0, whole), longest, {extent / piece, piece});
    const Term total = reduceInStages(combiner, squeeze(reduce(combiner, pieces, {longest + 1}), {longest + 1}), axes);
    return whole == extent
               ? total
               : apply(combiner, total, reduceInStages(combiner, slice(x, longest, whole, extent - whole), axes));
}

}  // namespace

bool starvesTheGpu(const Op& op) {
    return op.reduces() && hasFewLongRows(op.expression.shape, op.expression.reducedAxes);
}

Program splitReductions(const Program& program) {
    Rewriter rewriter(program);
    return rewriter.run([&](const Op& op) {
        const Expression& expression = op.expression;
        if (!starvesTheGpu(op)) return rewriter.copy(op);
        const Term x = rewriter[op.operands[0]];
        return cast(reduceInStages(expression.code.back().combiner, widen(x), expression.reducedAxes), x.type());
    });
}

}  // namespace cv::dnn_cuda
