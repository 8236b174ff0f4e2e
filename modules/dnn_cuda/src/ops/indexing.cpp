#include "ops/indexing.hpp"

#include <algorithm>

#include "ops/operator_table.hpp"
#include "ops/window.hpp"

namespace cv::dnn_cuda {

Term resolveIndices(const Term& indices, std::int64_t extent) {
    if (isFloat(indices.type())) fail("indices can't be {}", nameOf(indices.type()));
    if (const Constant* known = indices.constant()) {
        for (const std::int64_t index : known->tensor().values<std::int64_t>()) {
            if (index < -extent || index >= extent)
                fail("the index {} is outside an axis of {} elements", index, extent);
        }
    }
    const Term wide = cast(indices, DataType::Int64);
    return select(wide < 0, wide + extent, wide);
}

Term foldIndices(const Term& indices, std::int64_t extent, Border border) {
    const std::int64_t period = std::max<std::int64_t>(border == Border::Wrap     ? extent
                                                       : border == Border::Mirror ? 2 * extent - 2
                                                                                  : 2 * extent,
                                                       1);
    const Term phase = (indices % period + period) % period;
    return border == Border::Wrap ? phase : minimum(phase, period - (border == Border::Mirror ? 0 : 1) - phase);
}

Term sortedOrder(const Term& keys, Sort::Direction direction) {
    return keys.builder().add(Sort{direction}, {keys}, DataType::Int64, keys.shape());
}

Term scatterRows(const Term& data, const Term& targets, const Term& updates, Opcode combiner) {
    if (updates.type() != data.type())
        fail("the updates are {}, but the data is {}", nameOf(updates.type()), nameOf(data.type()));
    if (updates.count() == 0) return data;
    const Term order = sortedOrder(targets);
    return data.builder().add(Scatter{combiner}, {data, take(targets, 0, order), take(updates, 0, order)}, data.type(),
                              data.shape());
}

namespace {

/// The step between constant indices, if it is even. They are then a slice, which costs nothing.
std::optional<std::int64_t> evenStep(const Ints& indices) {
    const std::int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
    const bool even =
        std::ranges::adjacent_find(indices, [&](auto a, auto b) { return b - a != step; }) == indices.end();
    return even && step != 0 && !indices.empty() ? std::optional(step) : std::nullopt;
}

Outputs gather(Ctx c) {
    const Term x = c.input(0);
    const int axis = c.axis(x, 0);
    const Term indices = resolveIndices(c.input(1), x.extent(axis));
    const Ints known = indices.constant() != nullptr ? indices.constant()->tensor().values<std::int64_t>() : Ints();
    if (const auto step = evenStep(known))
        return splitAxis(slice(x, axis, known[0], indices.count(), *step), axis, indices.shape());
    return take(x, axis, indices);
}

Outputs gatherElements(Ctx c) {
    Term x = c.input(0);
    const Term indices = c.input(1, x.rank(), x.rank());
    const int axis = c.axis(x, 0);
    for (const int other : otherAxes({axis}, x.rank())) x = slice(x, other, 0, indices.extent(other));
    return takeAlong(x, {axis}, {resolveIndices(indices, x.extent(axis))});
}

/// The last axis of `indices` holds coordinates for the axes of `x` from `first` on.
Terms coordinatesOf(const Term& indices, const Term& x, int first) {
    if (first + indices.extent(-1) > x.rank())
        fail("the indices {} don't suit {}", toString(indices.shape()), toString(x.shape()));
    Terms coordinates;
    for (int i = 0; i < indices.extent(-1); ++i)
        coordinates.push_back(resolveIndices(element(indices, -1, i), x.extent(first + i)));
    return coordinates;
}

Outputs gatherNd(Ctx c) {
    const Term x = c.input(0);
    const Term indices = c.input(1, 1);
    const int batch = normalizeAxis(c.integer("batch_dims", 0), indices.rank());
    Terms coordinates = coordinatesOf(indices, x, batch);
    const Axes indexed = axisRange(batch, batch + narrow<int>(coordinates.size()));
    const Axes rest = axisRange(batch + narrow<int>(coordinates.size()), x.rank());
    for (Term& coordinate : coordinates)
        coordinate = reshape(coordinate, joined(coordinate.shape(), Shape(rest.size(), 1)));
    const Axes order = joined(joined(axisRange(0, batch), Axes(indices.rank() - 1 - batch, -1)), joined(rest, indexed));
    return fetch(restride(x, StridedView::permutation(x.shape(), order)), coordinates);
}

/// The leading axes of `x` are named by `coordinates`, which broadcast to `shape`.
Term scatterAt(Ctx c, const Terms& coordinates, const Shape& shape) {
    const Term x = c.input(0);
    Term target = c.builder().scalar(DataType::Int64, 0.0);
    Term inside = c.builder().scalar(DataType::Bool, 1.0);
    int axis = 0;
    for (const Term& coordinate : coordinates) {
        inside = inside & (coordinate >= 0) & (coordinate < x.extent(axis));
        target = target * x.extent(axis++) + coordinate;
    }
    const Shape rest = pick(x.shape(), axisRange(axis, x.rank()));
    const Term rows = reshape(x, {elementCount(std::span(x.shape()).first(axis)), elementCount(rest)});
    const Term updates = reshape(expand(c.input(2), joined(shape, rest)), {elementCount(shape), elementCount(rest)});
    const std::string_view name = c.choice("reduction", {"none", "add", "mul", "min", "max"});
    const Opcode combiner = name == "add"   ? Opcode::Add
                            : name == "mul" ? Opcode::Multiply
                            : name == "min" ? Opcode::Minimum
                            : name == "max" ? Opcode::Maximum
                                            : Opcode::Select;
    return reshape(scatterRows(rows, flatten(expand(select(inside, target, -1), shape)), updates, combiner), x.shape());
}

Outputs scatterElements(Ctx c) {
    const Term x = c.input(0);
    const Term indices = c.input(1, x.rank(), x.rank());
    const int axis = c.axis(x, 0);
    Terms coordinates;
    for (const int i : axisRange(0, x.rank()))
        coordinates.push_back(i == axis ? resolveIndices(indices, x.extent(axis)) : positions(indices, i));
    return scatterAt(c, coordinates, indices.shape());
}

Outputs scatterNd(Ctx c) {
    const Term indices = c.input(1, 1);
    return scatterAt(c, coordinatesOf(indices, c.input(0), 0), pick(indices.shape(), axisRange(0, indices.rank() - 1)));
}

Outputs tensorScatter(Ctx c) {
    const Term cache = c.input(0, 2);
    const Term update = c.input(1, cache.rank(), cache.rank());
    const int axis = c.axis(cache, -2);
    Term source = positions(cache, axis);
    if (c.hasInput(2)) source = source - alongAxis(c.input(2), 0, cache.rank());
    if (c.choice("mode", {"linear", "circular"}) == "circular")
        source = foldIndices(source, cache.extent(axis), Border::Wrap);
    return select((source >= 0) & (source < update.extent(axis)), takeAlong(update, {axis}, {source}), cache);
}

Outputs maxUnpool(Ctx c) {
    const Term x = c.input(0, 3);
    const PaddedWindow padded = PaddedWindow::of(c, c.required<Ints>("kernel_shape"));
    const Window& window = padded.window;
    if (window.rank() != x.rank() - 2) fail("its window does not suit {}", toString(x.shape()));
    Shape shape = x.shape();
    for (int i = 0; i < window.rank(); ++i)
        shape[2 + i] =
            (shape[2 + i] - 1) * window.strides[i] + window.extents[i] - window.pads[i] - padded.padsAfter[i];
    if (const Shape asked = c.readInput(2); !asked.empty() && asked != shape) {
        fail(
            "an output_shape of {} instead of {} is not supported: runtimes disagree on which of them the indices "
            "count in",
            toString(asked), toString(shape));
    }
    const Term zeros = expand(c.builder().scalar(x.type(), 0.0), {elementCount(shape), 1});
    const Term targets = reshape(resolveIndices(c.input(1), zeros.count()), {x.count()});
    return reshape(scatterRows(zeros, targets, reshape(x, {x.count(), 1}), Opcode::Select), shape);
}

Outputs oneHot(Ctx c) {
    const std::int64_t depth = c.readScalar(c.input(1));
    const Term given = unsqueeze(cast(c.input(0), DataType::Int64), narrow<int>(c.integer("axis", -1)));
    const Term classes = alongAxis(iota(c.builder(), depth), c.axis(given, -1), given.rank());
    const Term values = flatten(c.input(2));
    return select(equal(select(given < 0, given + depth, given), classes), element(values, 0, 1),
                  element(values, 0, 0));
}

/// How far each element of the last two axes lies above the diagonal.
Term diagonalOf(const Term& x) { return positions(x, -1) - positions(x, -2); }

Outputs trilu(Ctx c) {
    const Term x = c.input(0, 2);
    const Term height = diagonalOf(x);
    const Term k = reshape(c.inputOr(1, 0, height), {});
    return select(c.flag("upper", true) ? height >= k : height <= k, x, 0);
}

Outputs reverseSequence(Ctx c) {
    const Term x = c.input(0, 2);
    const int axis = x.normalizeAxis(c.integer("time_axis", 0));
    const Term lengths =
        alongAxis(cast(c.input(1), DataType::Int64), x.normalizeAxis(c.integer("batch_axis", 1)), x.rank());
    const Term time = positions(x, axis);
    return takeAlong(x, {axis}, {select(time < lengths, lengths - 1 - time, time)});
}

constexpr Operator kOperators[] = {
    {"EyeLike",
     [](Ctx c) -> Outputs {
         return cast(equal(diagonalOf(c.input(0, 2, 2)), c.integer("k", 0)), c.dataType("dtype", c.input(0).type()));
     }},
    {"Gather", gather},
    {"GatherElements", gatherElements},
    {"GatherND", gatherNd},
    {"MaxUnpool", maxUnpool, "an output_shape other than the inferred one"},
    {"OneHot", oneHot},
    {"ReverseSequence", reverseSequence},
    {"Scatter", scatterElements},
    {"ScatterElements", scatterElements},
    {"ScatterND", scatterNd},
    {"TensorScatter", tensorScatter},
    {"Trilu", trilu},
};

}  // namespace

OperatorFamily indexingOperators() { return {"Indexing", kOperators}; }

}  // namespace cv::dnn_cuda
