#include "ops/convolution.hpp"
#include "ops/indexing.hpp"
#include "ops/interpolation.hpp"
#include "ops/operator_table.hpp"
#include "ops/window.hpp"

// Operators that read a picture at computed positions.
namespace cv::dnn_cuda {
namespace {

Taps cubicTaps(const Term& at) {
    constexpr double kA = -0.75;
    const auto near = [](const Term& d) { return ((kA + 2) * d - (kA + 3)) * d * d + 1; };
    const auto far = [](const Term& d) { return kA * (((d - 5) * d + 8) * d - 4); };
    const Term low = toIndex(floor(at));
    const Term t = at - floor(at);
    return {{low - 1, far(t + 1)}, {low, near(t)}, {low + 1, near(1 - t)}, {low + 2, far(2 - t)}};
}

/// The picture is zero beyond its ends.
Taps zeroOutside(Taps taps, std::int64_t extent, DataType type) {
    for (auto& [index, weight] : taps) {
        const Term inside = (index >= 0) & (index < extent);
        weight = weight ? select(inside, *weight, 0) : cast(inside, type);
    }
    return taps;
}

Outputs gridSample(Ctx c) {
    const Term x = c.input(0, 3, 5);
    const DataType type = x.type() == DataType::Double ? x.type() : DataType::Float;
    const Term grid = unsqueeze(cast(c.input(1, x.rank(), x.rank()), type), 1);
    if (grid.extent(-1) != x.rank() - 2)
        fail("the grid {} does not suit {}", toString(c.input(1).shape()), toString(x.shape()));
    const std::string_view mode = c.choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
    const std::string_view padding = c.choice("padding_mode", {"zeros", "border", "reflection"});
    const bool aligned = c.flag("align_corners");
    const Axes axes = axisRange(2, x.rank());
    std::vector<Taps> all;
    for (const int axis : axes) {
        const std::int64_t extent = x.extent(axis);
        const Term unit = element(grid, -1, x.rank() - 1 - axis) + 1;
        const Term at = aligned ? unit / 2 * (extent - 1) : (unit * extent - 1) / 2;
        Taps taps = mode == "nearest"         ? Taps{{toIndex(roundToEven(at))}}
                    : mode.ends_with("cubic") ? cubicTaps(at)
                                              : linearTaps(at);
        for (Tap& tap : taps) {
            if (padding == "reflection")
                tap.index = foldIndices(tap.index, extent, aligned ? Border::Mirror : Border::MirrorWithEdges);
        }
        all.push_back(padding == "zeros" ? zeroOutside(taps, extent, type) : taps);
    }
    return cast(interpolate(isFloat(x.type()) ? x : cast(x, type), axes, all), x.type());
}

Outputs affineGrid(Ctx c) {
    const Shape size = c.readInput(1);
    const int rank = rankOf(size) - 2;
    const Term given = widen(c.input(0, 3, 3));
    if (rank < 1 || given.extent(1) != rank || given.extent(2) != rank + 1)
        fail("theta {} does not suit {}", toString(given.shape()), toString(size));
    const Term theta = splitAxis(given, 0, joined({given.extent(0)}, Shape(rank, 1)));
    Term grid = element(theta, -1, rank);
    for (int axis = 0; axis < rank; ++axis) {
        const std::int64_t extent = size[2 + axis];
        const Term twice = alongAxis(iota(c.builder(), extent, given.type()), 1 + axis, rank + 2) * 2;
        const Term at =
            (c.flag("align_corners") ? twice / std::max<std::int64_t>(extent - 1, 1) : (twice + 1) / extent) - 1;
        grid = grid + element(theta, -1, rank - 1 - axis) * at;
    }
    return cast(grid, c.input(0).type());
}

/// Where a region is sampled along one axis, in the space (regions, channels, bins y, bins x, samples y, samples x).
struct RegionAxis {
    Taps taps;
    Term samples;  ///< of each bin
    Term used;

    RegionAxis(Ctx c, int axis, std::int64_t bins, std::int64_t extent) {
        constexpr int kRank = 6;
        constexpr std::int64_t kMostSamples = 1024;
        const bool halfPixel = c.opset() >= 16 && c.choice("coordinate_transformation_mode",
                                                           {"half_pixel", "output_half_pixel"}) == "half_pixel";
        const Term regions = widen(c.input(1, 2, 2)) * c.real("spatial_scale", 1) - (halfPixel ? 0.5 : 0);
        const Term start = alongAxis(element(regions, 1, 1 - axis), 0, kRank);
        const Term length = alongAxis(element(regions, 1, 3 - axis), 0, kRank) - start;
        const Term bin = (halfPixel ? length : maximum(length, 1)) / bins;

        std::int64_t most = c.integer("sampling_ratio", 0);
        samples = most > 0 ? Argument(most).like(bin) : ceil(bin);
        if (most <= 0) most = std::max<std::int64_t>(c.readScalar(reduce(Opcode::Maximum, samples, {0})), 1);
        if (most > kMostSamples) fail("a bin of more than {} samples across is not supported", kMostSamples);
        const Term sample = alongAxis(iota(c.builder(), most, bin.type()), 4 + axis, kRank);
        const Term at = start + alongAxis(iota(c.builder(), bins, bin.type()), 2 + axis, kRank) * bin +
                        (sample + 0.5) * bin / samples;
        used = sample < samples;
        taps = linearTaps(clamp(at, 0, extent - 1));
        for (auto& [index, weight] : taps) weight = select(used & (at >= -1) & (at <= extent), weight.value(), 0);
    }
};

Outputs roiAlign(Ctx c) {
    const Term x = c.input(0, 4, 4);
    const Term pictures = reshape(x, joined(x.shape(), {1, 1}));
    const RegionAxis down(c, 0, c.integer("output_height", 1), x.extent(2));
    const RegionAxis across(c, 1, c.integer("output_width", 1), x.extent(3));
    const Taps picture{{alongAxis(c.input(2), 0, pictures.rank())}};
    const auto sample = [&](const Taps& ys, const Taps& xs) {
        return interpolate(pictures, {0, 2, 3}, {picture, ys, xs});
    };
    const Axes within{4, 5};
    if (c.choice("mode", {"avg", "max"}) == "avg") {
        return cast(
            squeeze(sum(sample(down.taps, across.taps), within) / maximum(down.samples * across.samples, 1), within),
            x.type());
    }
    // ONNX takes the largest of a sample's four weighted corners, not of their sum.
    const Term lowest = identity(c.builder(), Opcode::Maximum, widened(x.type()));
    Term largest = lowest;
    for (const Tap& y : down.taps) {
        for (const Tap& tap : across.taps) largest = maximum(largest, sample({y}, {tap}));
    }
    const Term pooled = reduce(Opcode::Maximum, select(down.used & across.used, largest, lowest), within);
    return cast(squeeze(select(equal(pooled, lowest), 0, pooled), within), x.type());
}

/// Where a tap of a window lies along an axis of the input, for each position of the window: (taps, positions...).
Term tapPositions(Builder& builder, const SlidingWindow& sliding, int axis, DataType type) {
    const Window& window = sliding.window;
    const Term tap = iota(builder, elementCount(window.extents)) / Layout::contiguous(window.extents).strides[axis] %
                     window.extents[axis];
    const Term position = alongAxis(iota(builder, sliding.positions[axis]), 1 + axis, 1 + window.rank());
    return cast(alongAxis(tap, 0, position.rank()) * window.dilations[axis] + position * window.strides[axis] -
                    window.pads[axis],
                type);
}

/// The samples become channels, in the space (batch, offset groups, channels, taps, positions...).
Outputs deformConv(Ctx c) {
    const Term x = c.input(0, 3, 5);
    const Term filter = c.input(1, x.rank(), x.rank());
    const SlidingWindow sliding(c, spatialExtents(filter), spatialExtents(x));
    const int rank = sliding.window.rank();
    const std::int64_t taps = elementCount(sliding.window.extents);
    const std::int64_t groups = std::max<std::int64_t>(c.integer("offset_group", 1), 1);
    const Term offsets = splitAxis(widen(c.input(2, x.rank(), x.rank())), 1, {groups, 1, taps, rank});
    std::vector<Taps> all;
    for (int axis = 0; axis < rank; ++axis) {
        const Term at = element(offsets, 4, axis) + tapPositions(c.builder(), sliding, axis, offsets.type());
        all.push_back(zeroOutside(linearTaps(at), x.extent(2 + axis), at.type()));
    }
    Term samples = interpolate(splitAxis(x, 1, {groups, x.extent(1) / groups, 1}), axisRange(4, 4 + rank), all);
    if (c.hasInput(4)) samples = samples * splitAxis(widen(c.input(4)), 1, {groups, 1, taps});
    const Term columns = mergeAxes(cast(samples, x.type()), 1, 3);
    return withBias(
        c,
        pointwiseConvolutionOf(c, columns,
                               reshape(filter, joined({filter.extent(0), filter.extent(1) * taps}, Shape(rank, 1)))),
        3);
}

Outputs col2Im(Ctx c) {
    const Term x = c.input(0, 3, 3);
    const Shape image = c.readInput(1);
    const SlidingWindow sliding(c, c.readInput(2), image);
    Term pixel = c.builder().scalar(DataType::Int64, 0.0);
    for (int axis = 0; axis < rankOf(image); ++axis) {
        const Term at = tapPositions(c.builder(), sliding, axis, DataType::Int64);
        pixel = select((pixel >= 0) & (at >= 0) & (at < image[axis]), pixel * image[axis] + at, -1);
    }
    const std::int64_t channels = x.extent(1) / elementCount(sliding.window.extents);
    const Term updates = swapAxes(reshape(x, {x.extent(0) * channels, pixel.count()}), 0, 1);
    const Term zeros = expand(c.builder().scalar(x.type(), 0.0), {elementCount(image), updates.extent(1)});
    return reshape(swapAxes(scatterRows(zeros, flatten(pixel), updates, Opcode::Add), 0, 1),
                   joined({x.extent(0), channels}, image));
}

constexpr Operator kOperators[] = {
    {"AffineGrid", affineGrid},
    {"Col2Im", col2Im},
    {"DeformConv", deformConv, "more than 3 spatial axes"},
    {"GridSample", gridSample, "more than 3 spatial axes"},
    {"RoiAlign", roiAlign},
};

}  // namespace

OperatorFamily samplingOperators() { return {"Sampling", kOperators}; }

}  // namespace cv::dnn_cuda
