#include "ops/selection.hpp"

#include "ops/indexing.hpp"
#include "ops/operator_table.hpp"
#include "ops/reduction.hpp"

// Operators that sort, or whose output's size depends on the data. Those end a segment: see segment.hpp.
namespace cv::dnn_cuda {
namespace {

constexpr auto kDescending = Sort::Direction::Descending;

/// The flat positions at which `mask` is true.
Term positionsOfTrue(Ctx c, const Term& mask) {
    const Term flat = flatten(mask);
    const Term trueFirst = c.surroundings().keep(sortedOrder(flat, kDescending));
    return slice(trueFirst, 0, 0, c.readScalar(sum(cast(flat, DataType::Int64), {0})));
}

Outputs topK(Ctx c) {
    const int axis = c.axis(c.input(0), -1);
    const Term rows = moveAxis(c.input(0), axis, -1);
    const std::int64_t k = c.has("k") ? c.integer("k", 0) : c.readScalar(c.input(1));
    const Term order =
        slice(sortedOrder(rows, c.flag("largest", true) ? kDescending : Sort::Direction::Ascending), -1, 0, k);
    const Term indices = moveAxis(order, -1, axis);
    return {takeAlong(c.input(0), {axis}, {indices}), indices};
}

Outputs nonZero(Ctx c) {
    const Term x = c.input(0);
    const Term flat = unsqueeze(positionsOfTrue(c, cast(x, DataType::Bool)), 0);
    const auto column = [&](const Ints& values) { return unsqueeze(c.builder().vector(DataType::Int64, values), 1); };
    return flat / column(Layout::contiguous(x.shape()).strides) % column(x.shape());
}

Outputs compress(Ctx c) {
    const Term x = c.has("axis") ? c.input(0) : flatten(c.input(0));
    const int axis = c.axis(x, 0);
    const Term condition = c.input(1, 1, 1);
    return take(x, axis, positionsOfTrue(c, slice(condition, 0, 0, std::min(condition.count(), x.extent(axis)))));
}

/// Stable sorts by each column, from the last to the first.
Term lexicographicOrder(const Term& rows) {
    constexpr std::int64_t kMostColumns = 4096;
    if (rows.extent(1) > kMostColumns) fail("slices of more than {} elements are not supported", kMostColumns);
    Term order = iota(rows.builder(), rows.extent(0));
    for (std::int64_t column = rows.extent(1) - 1; column >= 0; --column) {
        order = take(order, 0, sortedOrder(take(element(rows, 1, column), 0, order)));
    }
    return order;
}

Outputs unique(Ctx c) {
    const Term x = c.has("axis") ? c.input(0) : flatten(c.input(0));
    const int axis = c.axis(x, 0);
    const Term rows = mergeAxes(moveAxis(x, axis, 0), 1, x.rank() - 1);
    const Term order = c.surroundings().keep(lexicographicOrder(rows));
    const Term rank = positions(order, 0);
    const Term differs = ~equal(take(rows, 0, order), take(rows, 0, take(order, 0, rank - 1)));
    const Term startsGroup = flatten(reduce(Opcode::Maximum, differs, {1})) | equal(rank, 0);
    const Term starts = positionsOfTrue(c, startsGroup);

    Term firsts = take(order, 0, starts);
    Term counts = padAxis(starts, 0, -1, 1, rows.extent(0)) - starts;
    Term inverse = take(cumulative(Opcode::Add, cast(startsGroup, DataType::Int64), 0) - 1, 0, sortedOrder(order));
    if (!c.flag("sorted", true)) {
        const Term byAppearance = sortedOrder(firsts);
        firsts = take(firsts, 0, byAppearance);
        counts = take(counts, 0, byAppearance);
        inverse = take(sortedOrder(byAppearance), 0, inverse);
    }
    return {take(x, axis, firsts), firsts, inverse, counts};
}

/// (batch, boxes, 4), each as (low, low, high, high).
Term cornersOf(Ctx c) {
    const Term boxes = cast(c.input(0, 3, 3), DataType::Float);
    if (boxes.extent(2) != 4) fail("the boxes have the shape {}", toString(boxes.shape()));
    const Term a = unsqueeze(slice(boxes, 2, 0, 2), 2);
    const Term b = unsqueeze(slice(boxes, 2, 2, 2), 2);
    const Term isLow = equal(unsqueeze(iota(c.builder(), 2), 1), 0);
    return mergeAxes(
        c.flag("center_point_box") ? select(isLow, a - b / 2, a + b / 2) : select(isLow, minimum(a, b), maximum(a, b)),
        2, 2);
}

Outputs nonMaxSuppression(Ctx c) {
    const Term corners = cornersOf(c);
    const Term scores = c.input(1, 3, 3);
    if (scores.extent(0) != corners.extent(0) || scores.extent(2) != corners.extent(1)) {
        fail("the scores {} don't suit the boxes {}", toString(scores.shape()), toString(corners.shape()));
    }
    const Suppress suppress{c.hasInput(3) ? c.readScalar<float>(c.input(3)) : 0,
                            c.hasInput(2) ? c.readScalar(c.input(2)) : 0};
    const Term order = c.surroundings().keep(sortedOrder(scores, kDescending));
    const Term ranked = takeAlong(scores, {2}, {order});
    const Term candidates = c.hasInput(4) ? ranked > reshape(c.input(4), {}) : equal(ranked, ranked);
    const Term kept = positionsOfTrue(c, survivorsOf(unsqueeze(corners, 1), order, candidates, suppress));
    const Term row = kept / scores.extent(2);
    return stack({row / scores.extent(1), row % scores.extent(1), take(flatten(order), 0, kept)}, 1);
}

constexpr Operator kOperators[] = {
    {"Compress", compress},
    {"NonMaxSuppression", nonMaxSuppression},
    {"NonZero", nonZero},
    {"TopK", topK},
    {"Unique", unique, "slices of more than 4,096 elements"},
};

}  // namespace

Term survivorsOf(const Term& corners, const Term& order, const Term& candidates, const Suppress& suppress) {
    const Term boxes = mergeAxes(takeAlong(corners, {2}, {unsqueeze(order, 3)}), 0, 2);
    const Term rows = mergeAxes(candidates, 0, 2);
    return reshape(order.builder().add(suppress, {boxes, rows}, DataType::Bool, rows.shape()), order.shape());
}

OperatorFamily selectionOperators() { return {"Sorting and selection", kOperators}; }

}  // namespace cv::dnn_cuda
