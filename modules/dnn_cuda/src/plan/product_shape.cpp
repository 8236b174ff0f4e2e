#include "plan/product_shape.hpp"

#include <algorithm>
#include <utility>

#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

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
    inputStrides[0] = stridesOf(step.inputs[0], step.expression.shape)[0];
    for (int axis = 2; pointwise && axis < rank; ++axis)
        inputStrides[axis] = input.strides[axis] * convolution.window.strides[axis - 2];
    Ints filterStrides(rank);
    filterStrides[1] = filter.strides[0];
    const IndexSpace whole = spaceOf(step, {inputStrides, filterStrides});

    // Whether strided pixels continue each other depends on the image's size, and the kernel must not.
    const int firstApart = pointwise && std::ranges::max(convolution.window.strides) == 1 ? rank : 2;
    Parts parts{whole.select({1}), whole.select(joined({0}, axisRange(2, firstApart))),
                whole.select(axisRange(firstApart, rank)), whole.select({1})};
    const std::int64_t columns = filter.shape[0] / convolution.groups;
    parts.columns.extents = {columns};
    parts.groups.extents = {convolution.groups};
    for (Ints& strides : parts.groups.strides) strides[0] *= columns;
    parts.groups.strides[whole.strides.size() - 2][0] = filter.shape[1] * input.strides[1];
    return parts;
}

Parts partsOfMatMul(const Step& step) {
    const int rank = rankOf(step.expression.shape);
    Ints inputStrides = stridesOf(step.inputs[0], step.expression.shape);
    inputStrides.back() = 0;
    Ints weightStrides = step.inputs[1].layout.broadcastStrides(rank);
    weightStrides.back() = std::exchange(weightStrides[rank - 2], 0);
    const IndexSpace whole = spaceOf(step, {inputStrides, weightStrides});
    // A batch axis that shares the weights only brings more rows. In the input's order, the copy engine can bring them.
    Axes groups;
    Axes rows;
    for (const int axis : step.inputs[0].layout.axisOrder()) {
        if (axis != rank - 1) (weightStrides[axis] != 0 ? groups : rows).push_back(axis);
    }
    return {whole.select(groups), whole.select(rows), whole.select({}), whole.select({rank - 1})};
}

csl::TiledImages imagesOf(const Step& step) {
    const Layout& input = step.inputs[0].layout;
    const Window& window = step.as<Convolution>()->window;
    // An axis of one element may have any stride, and gets the one that it would have if it were longer.
    const auto pitchOf = [&](int axis, std::int64_t inner) {
        return input.shape[axis] > 1 ? input.strides[axis] : inner;
    };
    const auto axisOf = [&](int i, std::int64_t inner) -> csl::TiledImages::Axis {
        return {input.shape[2 + i], pitchOf(2 + i, inner), step.expression.shape[2 + i],
                window.strides[i],  window.pads[i],        (window.extents[i] - 1) * window.dilations[i]};
    };
    const csl::TiledImages::Axis x = axisOf(1, input.shape[1]);
    const csl::TiledImages::Axis y = axisOf(0, x.extent * x.pitch);
    return {input.shape[0], pitchOf(0, y.extent * y.pitch), input.shape[1], y, x};
}

std::optional<csl::TiledTensor> tiledInputOf(const Step& step, const ProductShape& shape) {
    const bool hasVectors = (shape.isNarrow() || shape.element == DataType::Float) &&
                            sizeOf(step.inputs[0].type) == sizeOf(shape.element) &&
                            shape.loadWidth == shape.pieceDepth && shape.weightStrides().back() >= shape.depth;
    if (!hasVectors || shape.groups > 1 || !std::in_range<int>(shape.rows)) return std::nullopt;
    const IndexSpace rows = IndexSpace{shape.space.extents, {shape.inputStrides()}}
                                .select(axisRange(0, shape.space.rank() - 1))
                                .collapsed();
    const std::int64_t pitch = shape.rows > 1 ? rows.strides[0].back() : shape.depth;
    if (shape.window.rank() == 0 && rows.extents.back() == shape.rows && pitch >= shape.depth)
        return csl::TiledMatrix{shape.rows, shape.depth, pitch};
    if (!step.is<Convolution>() || step.inputs[0].layout.rank() != 4) return std::nullopt;
    // A tap's last slab multiplies zeros by the next tap's weights, which must therefore be finite.
    if (shape.channels % shape.slabDepth() != 0 && !step.inputs[1].isConstant) return std::nullopt;
    const csl::TiledImages images = imagesOf(step);
    return images.isDescribable() ? std::optional(images) : std::nullopt;
}

}  // namespace

ProductShape::ProductShape(const Step& step)
    : element(step.inputs[1].type),
      sum(element == DataType::Int8 ? DataType::Int32 : widened(element)),
      pieceDepth(16 / static_cast<int>(sizeOf(element))) {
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
    depth = channels * taps();
    const Ints moves = joined(input.layout.broadcastStrides(input.layout.rank()), inputStrides());
    loadWidth = denseWidth(input, moves, channelAxis, powerOfTwoIn(channels, pieceDepth));
    isTf32 = step.inputs[1].isTf32;
    hasConstantWeights = step.inputs[1].isConstant;
    takesMoments = step.expression.has(Opcode::RowSquares);
    tiledInput = tiledInputOf(step, *this);
}

const csl::TiledImages* ProductShape::patchable() const {
    constexpr std::int64_t kLongestReach = 16;
    const auto* images = tiledInput && taps() > 1 ? std::get_if<csl::TiledImages>(&*tiledInput) : nullptr;
    const auto suits = [](const csl::TiledImages::Axis& axis) {
        return axis.stride == 1 && axis.reach <= kLongestReach;
    };
    return images != nullptr && suits(images->y) && suits(images->x) ? images : nullptr;
}

std::int64_t ProductShape::slabsOfTap() const { return ceilDiv(channels, slabDepth()); }

}  // namespace cv::dnn_cuda
