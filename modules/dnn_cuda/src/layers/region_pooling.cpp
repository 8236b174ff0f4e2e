// The work is done in the space (regions, channels, bins y, bins x, taps y, taps x).
#include "layers/region_pooling.hpp"

#include "ops/interpolation.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr int kRank = 6;

/// The edges of bins often fall on whole numbers, where the last bit picks the pixel. So each step is done in double
/// and rounded to float, which gives the CPU's bits whatever the GPU would fuse or estimate.
Term asFloat(const Term& x) { return cast(cast(x, DataType::Float), DataType::Double); }

Term roundAway(const Term& x) { return select(x < 0, ceil(asFloat(x - 0.5)), floor(asFloat(x + 0.5))); }

bool isPositionSensitive(const LayerContext& c) { return !c.has("pooled_w") && !c.has("pooled_h"); }

Term columnOf(const LayerContext& c, int column) {
    const Term regions = reshape(c.input(1), {c.resultShape().at(0), 5});
    return alongAxis(cast(element(regions, 1, column), DataType::Double), 0, kRank);
}

/// The pixels of each bin along the height (axis 0) or the width.
struct Bins {
    Bins(const LayerContext& c, int axis)
        : axis(axis), pixels(c.input(0).extent(2 + axis)), count(c.resultShape().at(2 + axis)) {
        const auto scale = static_cast<float>(c.real("spatial_scale", 1));
        const Term low = columnOf(c, 2 - axis);
        const Term high = columnOf(c, 4 - axis);
        const Term bin = alongAxis(iota(c.builder(), count, DataType::Double), 2 + axis, kRank);
        const bool sensitive = isPositionSensitive(c);
        const Term start = sensitive ? asFloat(roundAway(low) * scale) : roundAway(asFloat(low * scale));
        const Term length = sensitive ? maximum(asFloat(asFloat(roundAway(asFloat(high + 1)) * scale) - start), 0.1F)
                                      : maximum(roundAway(asFloat(high * scale)) - start + 1, 1);
        const Term step = asFloat(length / count);
        const Term reach = asFloat((bin + 1) * step);
        first = maximum(toIndex(floor(asFloat(start + asFloat(bin * step)))), 0);
        size = maximum(minimum(toIndex(ceil(sensitive ? asFloat(start + reach) : start + reach)), pixels) - first, 0);
    }

    /// The largest size of a bin whose region lies within the picture.
    [[nodiscard]] std::int64_t usualSize() const { return ceilDiv(pixels + 1, count) + 1; }
    /// How many times that the largest bin is.
    [[nodiscard]] Term excess() const {
        return reduce(Opcode::Maximum, flatten((size + (usualSize() - 1)) / usualSize()), {0});
    }
    [[nodiscard]] Term taps(std::int64_t times) const {
        return alongAxis(iota(size.builder(), std::min(times * usualSize(), pixels), DataType::Int32), 4 + axis, kRank);
    }

    int axis;
    std::int64_t pixels, count;
    Term first, size;
};

}  // namespace

Term poolRegions(const LayerContext& c) {
    const Term x = reshape(c.picture(0), joined(c.picture(0).shape(), {1, 1}));
    const Bins down(c, 0);
    const Bins across(c, 1);
    // Read back coarsely, so that one plan serves nearly all frames.
    const std::int64_t times = c.node().readScalar(maximum(maximum(down.excess(), across.excess()), 1));
    const Term inside = (down.taps(times) < down.size) & (across.taps(times) < across.size);
    const Term picture = toIndex(columnOf(c, 0));
    const Term y = down.first + down.taps(times);
    const Term column = across.first + across.taps(times);
    const Term area = down.size * across.size;
    if (!isPositionSensitive(c)) {
        const Term values = takeAlong(x, {0, 2, 3}, {picture, y, column});
        return select(
            area > 0,
            reduce(Opcode::Maximum, select(inside, values, identity(c.builder(), Opcode::Maximum, x.type())), {4, 5}),
            0);
    }
    const Term channel = reshape(iota(c.builder(), x.extent(1), DataType::Int32),
                                 {1, c.resultShape()[1], down.count, across.count, 1, 1});
    const Term values = takeAlong(x, {0, 1, 2, 3}, {picture, channel, y, column});
    return sum(select(inside, values, 0), {4, 5}) / cast(maximum(area, 1), x.type());
}

}  // namespace cv::dnn_cuda
