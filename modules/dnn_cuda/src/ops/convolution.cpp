#include "ops/convolution.hpp"

#include "ops/operator_table.hpp"
#include "ops/window.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr int kLowestRank = 3;
constexpr int kHighestRank = 5;

Term convolve(const Term& x, const Term& filter, const Convolution& convolution, const Shape& positions) {
    const Shape shape = joined({x.extent(0), filter.extent(0)}, positions);
    if (x.count() == 0) return expand(x.builder().scalar(x.type(), 0.0), shape);
    return x.builder().add(convolution, {x, filter}, x.type(), shape);
}

/// The attribute "group", once the filter is known to suit the input.
std::int64_t groupsOf(Ctx c, const Term& x, const Term& filter, bool transposed) {
    const std::int64_t groups = c.integer("group", 1);
    if (x.rank() < kLowestRank || x.rank() > kHighestRank || filter.rank() != x.rank() || filter.type() != x.type() ||
        groups < 1 || filter.extent(0) % groups != 0 ||
        x.extent(1) != (transposed ? filter.extent(0) : checkedProduct(filter.extent(1), groups))) {
        fail("the input {} {} does not suit the filter {} {} in {} group(s)", nameOf(x.type()), toString(x.shape()),
             nameOf(filter.type()), toString(filter.shape()), groups);
    }
    return groups;
}

/// The spatial extents of a transposed convolution's output. Resolves the window's padding too.
Shape transposedExtents(Ctx c, const Shape& input, PaddedWindow& padded) {
    const int rank = rankOf(input);
    const Ints extra = c.integers("output_padding", Ints(rank));
    const Ints asked = c.integers("output_shape");
    if (rankOf(extra) != rank || (!asked.empty() && rankOf(asked) < rank))
        fail("its output_padding or output_shape is too short");
    for (const Ints& extents : {extra, asked}) requireWithinLimits(extents);
    const std::string_view autoPad = autoPadOf(c);
    Shape output;
    for (int axis = 0; axis < rank; ++axis) {
        const std::int64_t stride = padded.window.strides[axis];
        const std::int64_t full = (input[axis] - 1) * stride + padded.reach(axis) + extra[axis];
        if (!asked.empty() || autoPad.starts_with("SAME")) {
            output.push_back(asked.empty() ? input[axis] * stride : asked[asked.size() - rank + axis]);
            padded.padEvenly(axis, std::max<std::int64_t>(full - output.back(), 0), autoPad);
        } else {
            output.push_back(full - padded.window.pads[axis] - padded.padsAfter[axis]);
        }
    }
    return output;
}

// Outputs whose positions are equal modulo the stride see the same taps. So one plain convolution computes each
// such phase as channels of its own, and the phases are then interleaved.
Outputs convTranspose(Ctx c) {
    const Term x = c.input(0);
    const std::int64_t groups = groupsOf(c, x, c.input(1), true);
    PaddedWindow padded = PaddedWindow::of(c, spatialExtents(c.input(1)));
    const Shape output = transposedExtents(c, spatialExtents(x), padded);
    const Window& given = padded.window;
    const int rank = given.rank();

    // (groups, outputs, inputs, taps...), and then (groups, phases..., outputs, inputs, taps...)
    Term filter = swapAxes(splitAxis(c.input(1), 0, {groups, x.extent(1) / groups}), 1, 2);
    Window window{{}, Ints(rank, 1), {}, {}};
    Shape positions;
    for (int axis = 0; axis < rank; ++axis) {
        const std::int64_t stride = given.strides[axis];
        const std::int64_t spread = stride == 1 ? 1 : given.dilations[axis];
        const std::int64_t taps = (given.extents[axis] - 1) * spread / stride + 1;
        const int at = axis - rank;
        filter = mergeAxes(padAxis(unsqueeze(filter, at), at, 0, spread - 1, 0), at - 1, 2);
        filter = splitAxis(padAxis(filter, at, 0, taps * stride - filter.extent(at), 0), at, {taps, stride});
        filter = flip(moveAxis(filter, at, 1 + axis), at);
        window.extents.push_back(taps);
        window.dilations.push_back(given.dilations[axis] / spread);
        window.pads.push_back((taps - 1) * window.dilations.back() - given.pads[axis] / stride);
        positions.push_back(ceilDiv(given.pads[axis] % stride + output[axis], stride));
    }
    const Shape channels = pick(filter.shape(), axisRange(0, rank + 2));
    Term y = convolve(x, mergeAxes(filter, 0, rank + 2), {window, groups}, positions);
    if (c.hasInput(2)) {
        const Term bias = reshape(c.input(2), joined(joined({groups}, Shape(rank, 1)), {channels.back()}));
        y = y + alongAxis(expand(bias, channels), 1, y.rank());
    }
    y = splitAxis(y, 1, channels);
    for (int axis = 0; axis < rank; ++axis) {
        const int at = axis - rank;
        y = slice(mergeAxes(moveAxis(y, 2, at), at - 1, 2), at, given.pads[axis] % given.strides[axis], output[axis]);
    }
    return mergeAxes(y, 1, 2);
}

constexpr Operator kOperators[] = {
    {"Conv", [](Ctx c) -> Outputs { return withBias(c, convolutionOf(c, c.input(0), c.input(1)), 2); },
     "more than 3 spatial axes"},
    {"ConvTranspose", convTranspose, "more than 3 spatial axes"},
};

}  // namespace

Term convolutionOf(const NodeContext& c, const Term& x, const Term& filter) {
    const std::int64_t groups = groupsOf(c, x, filter, false);
    const SlidingWindow sliding(c, spatialExtents(filter), spatialExtents(x));
    return convolve(x, filter, {sliding.window, groups}, sliding.positions);
}

Term pointwiseConvolutionOf(const NodeContext& c, const Term& x, const Term& filter) {
    const Ints ones(x.rank() - 2, 1);
    return convolve(x, filter, {{ones, ones, ones, Ints(ones.size())}, groupsOf(c, x, filter, false)},
                    spatialExtents(x));
}

Term withBias(const NodeContext& c, const Term& y, std::size_t index) {
    return c.hasInput(index) ? y + alongAxis(c.input(index), 1, y.rank()) : y;
}

OperatorFamily convolutionOperators() { return {"Convolution", kOperators}; }

}  // namespace cv::dnn_cuda
