#include <algorithm>

#include "layers/layer_table.hpp"
#include "layers/region_pooling.hpp"
#include "layers/unpooling.hpp"
#include "ops/pooling.hpp"

namespace cv::dnn_cuda {
namespace {

/// OpenCV gives a window of one axis two numbers, and a global one of three axes only two.
Ints perAxis(LayerCtx c, std::string_view name, int rank, std::int64_t fallback) {
    Ints values = c.integers(name);
    values.insert(values.begin(), std::max(rank - rankOf(values), 0), fallback);
    values.resize(rank);
    return values;
}

/// `covered` is what it slides over: the input, or the output of a transposed convolution.
PaddedWindow windowOf(LayerCtx c, const Shape& extents, const Shape& covered) {
    const int rank = rankOf(covered);
    if (rankOf(extents) != rank) fail("a window of {} can't slide over {}", toString(extents), toString(covered));
    PaddedWindow padded{
        {extents, perAxis(c, "stride", rank, 1), perAxis(c, "dilation", rank, 1), perAxis(c, "pads_begin", rank, 0)},
        perAxis(c, "pads_end", rank, 0)};
    padded.requireSound();
    const std::string_view mode = c.choice("pad_mode", {"explicit", "SAME", "VALID"});
    for (int axis = 0; axis < rank && mode != "explicit"; ++axis) {
        const std::int64_t stride = padded.window.strides[axis];
        const std::int64_t total =
            mode == "SAME" && stride <= extents[axis] ? extents[axis] - 1 - (covered[axis] - 1) % stride : 0;
        padded.window.pads[axis] = padded.padsAfter[axis] = total / 2;
    }
    return padded;
}

Shape spatialResult(LayerCtx c) { return pick(c.resultShape(), axisRange(2, c.input(0).rank())); }

/// How far the last of some positions of a window reaches beyond what it slides over.
Ints overhangOf(const PaddedWindow& padded, const Shape& positions, const Shape& covered) {
    Ints overhang(covered.size());
    for (int axis = 0; axis < rankOf(covered); ++axis)
        overhang[axis] = (positions.at(axis) - 1) * padded.window.strides[axis] + padded.reach(axis) -
                         padded.window.pads[axis] - covered[axis];
    return overhang;
}

Ints positivePart(Ints values, std::int64_t sign) {
    for (std::int64_t& value : values) value = std::max<std::int64_t>(sign * value, 0);
    return values;
}

OptionalTerms withOptionalBias(LayerCtx c) {
    return {c.input(0), c.operand(1),
            c.operandCount() > 2 && c.operand(2).count() > 0 ? std::optional(c.operand(2)) : std::nullopt};
}

Outputs convolve(LayerCtx c) {
    const Term x = c.input(0);
    const Term filter = c.operand(1);
    const PaddedWindow padded = windowOf(c, spatialExtents(filter), spatialExtents(x));
    const Ints overhang = overhangOf(padded, spatialResult(c), spatialExtents(x));
    return c.call("Conv", withOptionalBias(c),
                  {{"group", x.extent(1) / std::max<std::int64_t>(filter.extent(1), 1)},
                   {"strides", padded.window.strides},
                   {"dilations", padded.window.dilations},
                   {"pads", joined(padded.window.pads, positivePart(overhang, 1))}});
}

Outputs deconvolve(LayerCtx c) {
    const Term filter = c.operand(1);
    const PaddedWindow padded = windowOf(c, spatialExtents(filter), spatialResult(c));
    const Ints overhang = overhangOf(padded, spatialExtents(c.input(0)), spatialResult(c));
    return c.call("ConvTranspose", withOptionalBias(c),
                  {{"group", c.resultShape().at(1) / std::max<std::int64_t>(filter.extent(1), 1)},
                   {"strides", padded.window.strides},
                   {"dilations", padded.window.dilations},
                   {"pads", joined(padded.window.pads, positivePart(overhang, 1))},
                   {"output_padding", positivePart(overhang, -1)}});
}

Shape poolExtents(LayerCtx c, const Shape& input) {
    const Ints global = c.integers("global_axes");
    if (!std::ranges::contains(global, 1)) return perAxis(c, "kernel_size", rankOf(input), 1);
    const Ints given = perAxis(c, "kernel_size", rankOf(global), 1);
    const std::size_t first = global.size() - input.size();
    Shape extents = input;
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (global.at(first + axis) == 0) extents[axis] = given[first + axis];
    }
    return extents;
}

Outputs pooling(LayerCtx c) {
    if (c.inputCount() > 1) return poolRegions(c);
    const Term x = c.node().input(0, 3, 5);
    const Shape input = spatialExtents(x);
    const SlidingWindow sliding(windowOf(c, poolExtents(c, input), input), spatialResult(c));
    const auto pooled = [&](Pool::Kind kind) { return pool(kind, x, sliding.window, sliding.positions); };
    const std::string_view kind = c.choice("pool", {"max", "ave", "sum"});
    if (kind == "sum") return pooled(Pool::Kind::Sum);
    if (kind == "ave") {
        const Counted counted = c.flag("ave_pool_padded_area", true) ? Counted::InputAndPads : Counted::Input;
        return pooled(Pool::Kind::Sum) / maximum(windowSizes(x, sliding, counted), 1);
    }
    const Term largest = pooled(Pool::Kind::Max);
    const Term where = pooled(Pool::Kind::ArgMax);
    // Rounding the output's size up can leave a window with nothing in it.
    const Term sizes = windowSizes(x, sliding, Counted::Input);
    if (c.node().readScalar(reduce(Opcode::Minimum, flatten(sizes), {0})) > 0) return {largest, where};
    return {select(sizes > 0, largest, 0), select(sizes > 0, where, -1)};
}

constexpr LayerType kTypes[] = {
    {"Convolution", convolve},
    {"Deconvolution", deconvolve},
    {"MaxUnpool", [](LayerCtx c) -> Outputs { return unpool(c); }},
    {"PSROIPooling", pooling},
    {"Pooling", pooling},
    {"ROIPooling", pooling},
};

}  // namespace

LayerFamily windowLayers() { return {"Convolution and pooling", kTypes}; }

}  // namespace cv::dnn_cuda
