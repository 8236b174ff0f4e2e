// The work is done in the space (regions, channels, bins y, bins x, taps y, taps x).
#include "layers/region_pooling.hpp"

#include "ops/interpolation.hpp"
#include "ops/pooling.hpp"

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
        if (count == 0) fail("it has no bins");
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
    [[nodiscard]] std::int64_t largestSize(std::int64_t times) const {
        return std::min(checkedProduct(times, usualSize()), pixels);
    }

    int axis;
    std::int64_t pixels, count;
    Term first, size;
};

/// Takes `maxima` to those over the runs of 1, 2, 4... pixels that start at each pixel, one batch after another. Any
/// bin is covered by two such runs: gives where they start, and moves `picture` to their batch.
Terms coverWithRuns(const Bins& bins, std::int64_t times, Term& maxima, Term& picture) {
    Terms batches{maxima};
    Term run = Argument(1).like(bins.size);
    for (std::int64_t length = 2; length <= bins.largestSize(times); length *= 2) {
        Window pair{{1, 1}, {1, 1}, {1, 1}, {0, 0}};
        pair.extents[bins.axis] = 2;
        pair.dilations[bins.axis] = length / 2;
        batches.push_back(pool(Pool::Kind::Max, batches.back(), pair, spatialExtents(maxima)));
        picture = select(bins.size >= length, picture + maxima.extent(0), picture);
        run = select(bins.size >= length, length, run);
    }
    maxima = concat(batches, 0);
    return {bins.first, bins.first + bins.size - run};
}

Term withTapAxes(const Term& x) { return reshape(x, joined(x.shape(), {1, 1})); }

Term largestOfBins(Term x, Term picture, const Bins& down, const Bins& across, std::int64_t times) {
    const Terms rows = coverWithRuns(down, times, x, picture);
    const Terms columns = coverWithRuns(across, times, x, picture);
    const auto at = [&](int row, int column) {
        return takeAlong(withTapAxes(x), {0, 2, 3}, {picture, rows[row], columns[column]});
    };
    return select(down.size * across.size > 0, maximum(maximum(at(0, 0), at(0, 1)), maximum(at(1, 0), at(1, 1))), 0);
}

/// Each bin has channels of its own.
Term meanOfBins(const Term& x, const Term& picture, const Bins& down, const Bins& across, std::int64_t times) {
    const auto tapsOf = [&](const Bins& bins) {
        return alongAxis(iota(x.builder(), bins.largestSize(times), DataType::Int32), 4 + bins.axis, kRank);
    };
    const Term channel = reshape(iota(x.builder(), x.extent(1), DataType::Int32),
                                 {1, x.extent(1) / down.count / across.count, down.count, across.count, 1, 1});
    const Term values = takeAlong(withTapAxes(x), {0, 1, 2, 3},
                                  {picture, channel, down.first + tapsOf(down), across.first + tapsOf(across)});
    const Term inside = (tapsOf(down) < down.size) & (tapsOf(across) < across.size);
    return sum(select(inside, values, 0), {4, 5}) / cast(maximum(down.size * across.size, 1), x.type());
}

}  // namespace

Term poolRegions(const LayerContext& c) {
    const Term x = c.picture(0);
    const Bins down(c, 0);
    const Bins across(c, 1);
    // Read back coarsely, so that one plan serves nearly all frames.
    const std::int64_t times = c.node().readScalar(maximum(maximum(down.excess(), across.excess()), 1));
    const Term picture = clamp(toIndex(columnOf(c, 0)), 0, x.extent(0) - 1);
    return isPositionSensitive(c) ? meanOfBins(x, picture, down, across, times)
                                  : largestOfBins(x, picture, down, across, times);
}

}  // namespace cv::dnn_cuda
