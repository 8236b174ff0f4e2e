#include "ops/pooling.hpp"

#include <algorithm>

#include "ops/operator_table.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda {
namespace {

Axes spatialAxes(const Term& x) { return axisRange(2, x.rank()); }

SlidingWindow windowOver(Ctx c, const Term& x) { return {c, c.required<Ints>("kernel_shape"), spatialExtents(x)}; }

Outputs maxPool(Ctx c) {
    const Term x = c.input(0, 3, 5);
    const SlidingWindow sliding = windowOver(c, x);
    const Term y = pool(Pool::Kind::Max, x, sliding.window, sliding.positions);
    if (!c.wantsOutput(1)) return y;

    const Shape plane = spatialExtents(x);
    Term index = pool(Pool::Kind::ArgMax, x, sliding.window, sliding.positions);
    if (c.flag("storage_order")) {
        Term columnMajor = c.builder().scalar(DataType::Int64, 0.0);
        for (int axis = rankOf(plane) - 1; axis >= 0; --axis) {
            columnMajor = columnMajor * plane[axis] + index % plane[axis];
            index = index / plane[axis];
        }
        index = columnMajor;
    }
    return {y, index + (positions(x, 0) * x.extent(1) + positions(x, 1)) * elementCount(plane)};
}

/// How many elements each window along an axis averages over.
Term tapCounts(const Term& x, const SlidingWindow& sliding, int axis, Counted counted) {
    const Window& window = sliding.window;
    const bool withPads = counted == Counted::InputAndPads;
    const std::int64_t low = withPads ? -window.pads[axis] : 0;
    const std::int64_t high = x.extent(2 + axis) + (withPads ? sliding.padsAfter[axis] : 0);
    x.builder().budget().spendOnConstant({sliding.positions[axis]}, window.extents[axis]);
    Ints counts(sliding.positions[axis]);
    for (std::int64_t position = 0; position < std::ssize(counts); ++position) {
        for (std::int64_t tap = 0; tap < window.extents[axis]; ++tap) {
            const std::int64_t at = position * window.strides[axis] - window.pads[axis] + tap * window.dilations[axis];
            if (at >= low && at < high) ++counts[position];
        }
    }
    if (!counts.empty() && std::ranges::count(counts, counts[0]) == std::ssize(counts)) counts.resize(1);
    return alongAxis(x.builder().vector(x.type(), counts), 2 + axis, x.rank());
}

Outputs averagePool(Ctx c) {
    const Term x = widen(c.input(0, 3, 5));
    const SlidingWindow sliding = windowOver(c, x);
    const Term count = windowSizes(x, sliding, c.flag("count_include_pad") ? Counted::InputAndPads : Counted::Input);
    return cast(pool(Pool::Kind::Sum, x, sliding.window, sliding.positions) / maximum(count, 1), c.input(0).type());
}

template <class Sum>
Term lpNorm(Ctx c, const Sum& sumOf) {
    const auto p = static_cast<double>(c.integer("p", 2));
    const Term total = sumOf(apply(Opcode::Power, abs(widen(c.input(0, 3, 5))), p));
    return cast(apply(Opcode::Power, total, 1 / p), c.input(0).type());
}

Outputs lpPool(Ctx c) {
    return lpNorm(c, [&](const Term& x) {
        const SlidingWindow sliding = windowOver(c, x);
        return pool(Pool::Kind::Sum, x, sliding.window, sliding.positions);
    });
}

Outputs localResponseNormalization(Ctx c) {
    const Term x = widen(c.input(0, 3));
    const auto size = c.required<std::int64_t>("size");
    if (size < 1) fail("its size is {}", size);
    // The window slides over the channels, so they take the place of a spatial axis.
    const Term squares = swapAxes(mergeAxes(x * x, 2, x.rank() - 2), 1, 2);
    const Term sums = pool(Pool::Kind::Sum, squares, {{size}, {1}, {1}, {(size - 1) / 2}}, {x.extent(1)});
    const Term energy = c.real("bias", 1) +
                        reshape(swapAxes(sums, 1, 2), x.shape()) * (c.real("alpha", 1e-4) / static_cast<double>(size));
    return cast(x * apply(Opcode::Power, energy, -c.real("beta", 0.75)), c.input(0).type());
}

constexpr Operator kOperators[] = {
    {"AveragePool", averagePool, "more than 3 spatial axes"},
    {"GlobalAveragePool", [](Ctx c) -> Outputs { return mean(c.input(0, 2), spatialAxes(c.input(0))); }},
    {"GlobalLpPool", [](Ctx c) -> Outputs { return lpNorm(c, [](const Term& x) { return sum(x, spatialAxes(x)); }); }},
    {"GlobalMaxPool", [](Ctx c) -> Outputs { return reduce(Opcode::Maximum, c.input(0, 2), spatialAxes(c.input(0))); }},
    {"LRN", localResponseNormalization},
    {"LpPool", lpPool, "more than 3 spatial axes"},
    {"MaxPool", maxPool, "more than 3 spatial axes"},
};

}  // namespace

Term pool(Pool::Kind kind, const Term& x, const Window& window, const Shape& positions) {
    if (window.rank() != x.rank() - 2 || window.rank() != rankOf(positions))
        fail("a window of {} can't slide over {}", toString(window.extents), toString(x.shape()));
    const bool coversAll = window.extents == spatialExtents(x) && elementCount(positions) == 1 &&
                           window.pads == Ints(window.rank(), 0) && window.dilations == Ints(window.rank(), 1);
    if (coversAll && kind != Pool::Kind::ArgMax) {
        return reduce(kind == Pool::Kind::Sum ? Opcode::Add : Opcode::Maximum, x, spatialAxes(x));
    }
    limits::kWindowTaps.require(elementCount(window.extents));
    if (elementCount(spatialExtents(x)) == 0) fail("there is nothing to pool in {}", toString(x.shape()));
    return x.builder().add(Pool{window, kind}, {x}, kind == Pool::Kind::ArgMax ? DataType::Int64 : x.type(),
                           joined({x.extent(0), x.extent(1)}, positions));
}

Term windowSizes(const Term& x, const SlidingWindow& sliding, Counted counted) {
    Term count = tapCounts(x, sliding, 0, counted);
    for (int axis = 1; axis < sliding.window.rank(); ++axis) count = count * tapCounts(x, sliding, axis, counted);
    return count;
}

OperatorFamily poolingOperators() { return {"Pooling", kOperators}; }

}  // namespace cv::dnn_cuda
