#include <algorithm>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::int64_t kChannelsOfVector = 8;

/// Gathering a few channels one by one is cheaper than a kernel more, unless the window is large.
bool repaysWidening(const Convolution& convolution, const Term& filter) {
    constexpr std::int64_t kDeep = 96;
    const Window& window = convolution.window;
    return convolution.groups == 1 && filter.extent(1) < kChannelsOfVector &&
           filter.count() / filter.extent(0) >= kDeep && window.dilations == Ints(window.rank(), 1) &&
           std::ranges::equal(window.strides, window.extents, std::less_equal{});
}

/// The pixels of each stride become channels, in the order (channel, phases...), padded to whole vectors.
Term widened(const Window& window, const Term& x, Term filter, const Shape& shape) {
    Builder& builder = x.builder();
    const int rank = window.rank();
    const Ints phaseSteps = Layout::contiguous(window.strides).strides;
    const std::int64_t phases = elementCount(window.strides);
    const std::int64_t channels = roundUp(x.extent(1) * phases, kChannelsOfVector);
    const Term channel = alongAxis(iota(builder, channels, DataType::Int32), 1, x.rank());

    Window plain{{}, Ints(rank, 1), Ints(rank, 1), Ints(rank, 0)};
    Terms indices{channel / phases};
    for (int axis = 0; axis < rank; ++axis) {
        const std::int64_t stride = window.strides[axis];
        const std::int64_t taps = plain.extents.emplace_back(ceilDiv(window.extents[axis], stride));
        const Term position = alongAxis(iota(builder, shape[2 + axis] + taps - 1, DataType::Int32), 2 + axis, x.rank());
        indices.push_back(position * stride + (channel / phaseSteps[axis] % stride - window.pads[axis]));
        const int at = axis - rank;
        filter =
            moveAxis(splitAxis(padAxis(filter, at, 0, taps * stride - window.extents[axis], 0), at, {taps, stride}), at,
                     2 + axis);
    }
    filter = padAxis(mergeAxes(filter, 1, 1 + rank), 1, 0, channels - x.extent(1) * phases, 0);

    Term gathered = takeAlong(x, axisRange(1, x.rank()), indices);
    for (int axis = 0; axis < rank; ++axis) {
        const Term& index = indices[1 + axis];
        gathered = select((index >= 0) & (index < x.extent(2 + axis)), gathered, 0);
    }
    return builder.add(Convolution{plain}, {gathered, filter}, x.type(), shape);
}

}  // namespace

Program widenStems(const Program& program, WeightRanges& ranges) {
    Rewriter rewriter(program);
    return rewriter.run([&](const Op& op) {
        const auto* convolution = op.as<Convolution>();
        if (convolution == nullptr || !repaysWidening(*convolution, rewriter[op.inputs[1]]) ||
            !mayGainZeros(rewriter[op.inputs[1]], ranges))
            return rewriter.copy(op);
        return widened(convolution->window, rewriter[op.inputs[0]], rewriter[op.inputs[1]], op.expression.shape);
    });
}

}  // namespace cv::dnn_cuda
