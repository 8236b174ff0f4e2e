#include "plan/product_shape.hpp"

#include <algorithm>
#include <utility>

#include "plan/step_space.hpp"

namespace cv::dnn_cuda {
namespace {

/// The three kinds of axes, before they are collapsed.
struct Parts {
    IndexSpace groups, rows, window, columns;
};

bool isPointwise(const Window& window, const Step& step) {
    const Axes spatial = axisRange(2, window.rank() + 2);
    const auto staysInside = [&](int axis) {
        return (step.expression.shape[axis] - 1) * window.strides[axis - 2] < step.inputs[0].shape()[axis];
    };
    return elementCount(window.extents) == 1 && window.pads == Ints(window.rank()) &&
           std::ranges::all_of(spatial, staysInside);
}

Parts partsOfConvolution(const Step& step, bool pointwise) {
    const Convolution& convolution = *step.as<Convolution>();
    const Layout& input = step.inputs[0].layout;
    const Layout& filter = step.inputs[1].layout;
    const int rank = input.rank();
    Ints inputStrides(rank);
    inputStrides[0] = input.strides[0];
    for (int axis = 2; pointwise && axis < rank; ++axis)
        inputStrides[axis] = input.strides[axis] * convolution.window.strides[axis - 2];
    Ints filterStrides(rank);
    filterStrides[1] = filter.strides[0];
    const IndexSpace whole = spaceOf(step, {inputStrides, filterStrides});

    Parts parts{whole.select({1}), whole.select(joined({0}, axisRange(2, pointwise ? rank : 2))),
                whole.select(axisRange(pointwise ? rank : 2, rank)), whole.select({1})};
    const std::int64_t columns = filter.shape[0] / convolution.groups;
    parts.columns.extents = {columns};
    parts.groups.extents = {convolution.groups};
    for (Ints& strides : parts.groups.strides) strides[0] *= columns;
    parts.groups.strides[whole.strides.size() - 2][0] = filter.shape[1] * input.strides[1];
    return parts;
}

Parts partsOfMatMul(const Step& step) {
    const int rank = rankOf(step.expression.shape);
    Ints inputStrides = step.inputs[0].layout.broadcastStrides(rank);
    inputStrides.back() = 0;
    Ints weightStrides = step.inputs[1].layout.broadcastStrides(rank);
    weightStrides.back() = std::exchange(weightStrides[rank - 2], 0);
    const IndexSpace whole = spaceOf(step, {inputStrides, weightStrides});
    // A batch axis that shares the weights only brings more rows.
    Axes groups;
    Axes rows;
    for (const int axis : step.output.layout.axisOrder()) {
        if (axis != rank - 1) (weightStrides[axis] != 0 ? groups : rows).push_back(axis);
    }
    return {whole.select(groups), whole.select(rows), whole.select({}), whole.select({rank - 1})};
}

}  // namespace

ProductShape::ProductShape(const Step& step)
    : element(step.inputs[1].type), pieceDepth(16 / static_cast<int>(sizeOf(element))) {
    const auto* convolution = step.as<Convolution>();
    const bool pointwise = convolution == nullptr || isPointwise(convolution->window, step);
    const Parts parts = convolution != nullptr ? partsOfConvolution(step, pointwise) : partsOfMatMul(step);
    groups = parts.groups.count();
    rows = parts.rows.count() * parts.window.count();
    columns = parts.columns.count();
    const IndexSpace groupSpace = groups > 1 ? parts.groups.collapsed() : parts.groups.select({});
    groupRank = groupSpace.rank();
    space = groupSpace.around(parts.rows.collapsed()).around(parts.window).around(parts.columns);
    if (!pointwise) window = convolution->window;

    const Place& input = step.inputs[0];
    const int channelAxis = convolution != nullptr ? 1 : input.layout.rank() - 1;
    channels = step.inputs[1].shape()[channelAxis];
    channelPitch = input.layout.strides[channelAxis];
    depth = channels * elementCount(window.extents);
    const Ints moves = joined(input.layout.broadcastStrides(input.layout.rank()), inputStrides());
    loadWidth = denseWidth(input, moves, channelAxis, powerOfTwoIn(channels, pieceDepth));
    readsHalfVectors = element == DataType::Half && input.type == element && loadWidth == pieceDepth &&
                       weightStrides().back() >= depth;
}

}  // namespace cv::dnn_cuda
