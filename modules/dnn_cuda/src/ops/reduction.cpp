#include "ops/reduction.hpp"

#include <limits>

#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {

Term argExtreme(Opcode combiner, const Term& x, int axis, Tie tie) {
    if (x.extent(axis) == 0) fail("axis {} of {} is empty", axis, toString(x.shape()));
    Term wins = equal(x, reduce(combiner, x, {axis}));
    if (isFloat(x.type())) wins = wins | ~equal(x, x);
    const Opcode nearest = tie == Tie::First ? Opcode::Minimum : Opcode::Maximum;
    // 32-bit indices halve the work of the second reduction.
    const DataType type = std::in_range<std::int32_t>(x.extent(axis)) ? DataType::Int32 : DataType::Int64;
    const Term candidates = select(wins, positions(x, axis, type), identity(x.builder(), nearest, type));
    return cast(reduce(nearest, candidates, {axis}), DataType::Int64);
}

Term cumulative(Opcode combiner, const Term& x, int axis) {
    // One warp scans a row, so a long row is cut into pieces, and each piece gets the total of those before it.
    constexpr std::int64_t kPiece = 1024;
    const Term rows = moveAxis(x, axis, -1);
    const std::int64_t length = rows.extent(-1);
    if (length <= 4 * kPiece)
        return moveAxis(x.builder().add(Scan{combiner}, {rows}, x.type(), rows.shape()), -1, axis);

    const Term neutral = identity(x.builder(), combiner, x.type());
    const std::int64_t pieces = ceilDiv(length, kPiece);
    const Term within = cumulative(
        combiner, splitAxis(padAxis(rows, -1, 0, pieces * kPiece - length, neutral), -1, {pieces, kPiece}), -1);
    const Term before = padAxis(cumulative(combiner, slice(within, -1, kPiece - 1, 1), -2), -2, 1, -1, neutral);
    return moveAxis(slice(mergeAxes(apply(combiner, before, within), -2, 2), -1, 0, length), -1, axis);
}

namespace {

using In = const Term&;
using Over = const Axes&;

template <auto Function>
Outputs reduction(Ctx c) {
    const Term x = c.input(0);
    Axes axes = normalizeAxes(c.listFrom("axes", 1), x.rank());
    if (axes.empty() && !c.flag("noop_with_empty_axes")) axes = axisRange(0, x.rank());
    const Term y = cast(Function(widen(x), axes), x.type());
    return c.flag("keepdims", true) ? y : squeeze(y, axes);
}

Term asFloat(In x) { return isFloat(x.type()) ? x : cast(x, DataType::Double); }

Term logSumExp(In values, Over axes) {
    const Term x = asFloat(values);
    const Term largest = reduce(Opcode::Maximum, x, axes);
    const Term shift = select(abs(largest) < std::numeric_limits<double>::infinity(), largest, 0);
    return log(sum(exp(x - shift), axes)) + shift;
}

template <Opcode Combiner>
Outputs argReduction(Ctx c) {
    const int axis = c.axis(c.input(0), 0);
    const Term y = argExtreme(Combiner, c.input(0), axis, c.flag("select_last_index") ? Tie::Last : Tie::First);
    return c.flag("keepdims", true) ? y : squeeze(y, {axis});
}

template <Opcode Combiner>
Outputs running(Ctx c) {
    Term x = widen(c.input(0));
    const int axis = x.normalizeAxis(c.readScalar(c.input(1)));
    if (c.flag("reverse")) x = flip(x, axis);
    if (c.flag("exclusive")) x = padAxis(x, axis, 1, -1, identity(c.builder(), Combiner, x.type()));
    const Term y = cast(cumulative(Combiner, x, axis), c.input(0).type());
    return c.flag("reverse") ? flip(y, axis) : y;
}

constexpr Operator kOperators[] = {
    {"ArgMax", argReduction<Opcode::Maximum>},
    {"ArgMin", argReduction<Opcode::Minimum>},
    {"CumProd", running<Opcode::Multiply>},
    {"CumSum", running<Opcode::Add>},
    {"ReduceL1", reduction<[](In x, Over axes) { return sum(abs(x), axes); }>},
    {"ReduceL2", reduction<[](In x, Over axes) { return sqrt(sum(asFloat(x) * asFloat(x), axes)); }>},
    {"ReduceLogSum", reduction<[](In x, Over axes) { return log(sum(asFloat(x), axes)); }>},
    {"ReduceLogSumExp", reduction<logSumExp>},
    {"ReduceMax", reduction<[](In x, Over axes) { return reduce(Opcode::Maximum, x, axes); }>},
    {"ReduceMean", reduction<mean>},
    {"ReduceMin", reduction<[](In x, Over axes) { return reduce(Opcode::Minimum, x, axes); }>},
    {"ReduceProd", reduction<[](In x, Over axes) { return reduce(Opcode::Multiply, x, axes); }>},
    {"ReduceSum", reduction<sum>},
    {"ReduceSumSquare", reduction<[](In x, Over axes) { return sum(x * x, axes); }>},
};

}  // namespace

OperatorFamily reductionOperators() { return {"Reductions", kOperators}; }

}  // namespace cv::dnn_cuda
