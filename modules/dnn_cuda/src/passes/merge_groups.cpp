#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {
namespace {

/// How many groups should become one. Narrow ones waste most of a tile, and of each sector that they read.
std::int64_t groupsToMerge(const Convolution& convolution, const Shape& filter) {
    constexpr std::int64_t kNarrow = 16;
    constexpr std::int64_t kWidest = 32;
    if (isDepthwise(convolution, filter) || filter[1] >= kNarrow) return 1;
    std::int64_t count = kWidest / filter[1];
    while (convolution.groups % count != 0) --count;
    return count;
}

/// With the filters of `count` groups along the diagonal of one.
Term blockDiagonal(const Term& filter, std::int64_t groups, std::int64_t count) {
    const Term blocks = unsqueeze(splitAxis(filter, 0, {groups / count, count, filter.extent(0) / groups}), 3);
    const Term index = iota(filter.builder(), count);
    const Term diagonal = equal(alongAxis(index, 1, blocks.rank()), alongAxis(index, 3, blocks.rank()));
    return mergeAxes(mergeAxes(select(diagonal, blocks, 0), 3, 2), 0, 3);
}

}  // namespace

Program mergeGroups(const Program& program, WeightRanges& ranges) {
    Rewriter rewriter(program);
    return rewriter.run([&](const Op& op) {
        const auto* convolution = op.as<Convolution>();
        if (convolution == nullptr) return rewriter.copy(op);
        const Term filter = rewriter[op.inputs[1]];
        const std::int64_t count = groupsToMerge(*convolution, filter.shape());
        if (count == 1 || !mayGainZeros(filter, ranges)) return rewriter.copy(op);
        return filter.builder().add(Convolution{convolution->window, convolution->groups / count},
                                    {rewriter[op.inputs[0]], blockDiagonal(filter, convolution->groups, count)},
                                    filter.type(), op.expression.shape);
    });
}

}  // namespace cv::dnn_cuda
