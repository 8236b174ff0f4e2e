#include "graph/movement.hpp"

#include <algorithm>
#include <numeric>

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

Term sourceOf(const Term& x) { return {x.builder(), x.producer()->inputs[0]}; }

const StridedView* viewBehind(const Term& x) {
    const Restride* restride = x.producer() != nullptr ? x.producer()->as<Restride>() : nullptr;
    return restride != nullptr ? &restride->view : nullptr;
}

bool keepsOrder(const StridedView& view, const Shape& source) {
    return elementCount(view.shape) == elementCount(source) &&
           view.appliedTo(Layout::contiguous(source)).matches(Layout::contiguous(view.shape));
}

/// Where a view of a reshaped tensor parts the merged axes again, the same as a view of that tensor.
std::optional<StridedView> unmerged(const StridedView& view, const Shape& merged, const Shape& source) {
    if (elementCount(merged) == 0 || !view.isRearrangement(merged)) return std::nullopt;
    const Axes order = view.appliedTo(Layout::contiguous(merged)).axisOrder();
    const Shape parts = pick(view.shape, order);
    const std::optional<StridedView> split = StridedView::splitting(source, parts);
    if (!split) return std::nullopt;
    Axes inverse(order.size());
    for (int axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
    return StridedView::permutation(parts, inverse).after(*split);
}

StridedView wholeOf(const Term& x) { return StridedView::permutation(x.shape(), axisRange(0, x.rank())); }

}  // namespace

bool isReshaped(const Term& x) {
    const StridedView* view = viewBehind(x);
    return view != nullptr ? keepsOrder(*view, sourceOf(x).shape())
                           : x.producer() != nullptr && x.producer()->is<Reshape>();
}

Term restride(const Term& x, StridedView view) {
    if (const StridedView* first = viewBehind(x)) return restride(sourceOf(x), view.after(*first));
    if (view.shape == x.shape() && keepsOrder(view, x.shape())) return x;
    if (x.producer() != nullptr && x.producer()->is<Reshape>()) {
        if (auto direct = unmerged(view, x.shape(), sourceOf(x).shape()))
            return restride(sourceOf(x), *std::move(direct));
    }
    Shape shape = view.shape;
    return x.builder().add(Restride{std::move(view)}, {x}, x.type(), std::move(shape));
}

Term reshape(const Term& x, const Shape& shape) {
    if (shape == x.shape()) return x;
    requireWithinLimits(shape);
    if (elementCount(shape) != x.count()) fail("can't reshape {} to {}", toString(x.shape()), toString(shape));
    if (isReshaped(x)) return reshape(sourceOf(x), shape);
    if (x.count() > 0) {
        if (auto view = StridedView::splitting(x.shape(), shape)) return restride(x, *std::move(view));
    }
    return x.builder().add(Reshape{}, {x}, x.type(), shape);
}

Term transpose(const Term& x, const Axes& order) {
    if (!std::ranges::is_permutation(order, axisRange(0, x.rank()))) {
        fail("{} is no order of the axes of {}", toString({order.begin(), order.end()}), toString(x.shape()));
    }
    return restride(x, StridedView::permutation(x.shape(), order));
}

Term swapAxes(const Term& x, int a, int b) {
    Axes order = axisRange(0, x.rank());
    std::swap(order[x.normalizeAxis(a)], order[x.normalizeAxis(b)]);
    return transpose(x, order);
}

Term moveAxis(const Term& x, int from, int to) {
    const int moved = x.normalizeAxis(from);
    Axes order = otherAxes({moved}, x.rank());
    order.insert(order.begin() + x.normalizeAxis(to), moved);
    return transpose(x, order);
}

Term withRank(const Term& x, int rank) {
    if (x.rank() > rank) fail("the shape {} has more than {} axes", toString(x.shape()), rank);
    return reshape(x, joined(Shape(rank - x.rank(), 1), x.shape()));
}

Term alongAxis(const Term& x, int axis, int rank) {
    Shape shape(rank, 1);
    shape[normalizeAxis(axis, rank)] = x.count();
    return reshape(x, shape);
}

Term unsqueeze(const Term& x, int axis) {
    Shape shape = x.shape();
    shape.insert(shape.begin() + normalizeAxis(axis, x.rank() + 1), 1);
    return reshape(x, shape);
}

Term squeeze(const Term& x, const Axes& axes) { return reshape(x, pick(x.shape(), otherAxes(axes, x.rank()))); }

Term splitAxis(const Term& x, int axis, const Shape& parts) {
    Shape shape = x.shape();
    shape.insert(shape.erase(shape.begin() + x.normalizeAxis(axis)), parts.begin(), parts.end());
    return reshape(x, shape);
}

Term mergeAxes(const Term& x, int axis, int count) {
    Shape shape = x.shape();
    const auto first = shape.begin() + (axis < 0 ? axis + x.rank() : axis);
    const std::int64_t merged = elementCount({first, first + count});
    shape.insert(shape.erase(first, first + count), merged);
    return reshape(x, shape);
}

Term expand(const Term& x, const Shape& shape) {
    requireWithinLimits(shape);
    const Term source = withRank(x, rankOf(shape));
    if (broadcastShapes(source.shape(), shape) != shape) {
        fail("can't broadcast {} to {}", toString(x.shape()), toString(shape));
    }
    StridedView view = wholeOf(source);
    view.shape = shape;
    for (int axis = 0; axis < source.rank(); ++axis) {
        if (source.extent(axis) == 1) view.axes[axis] = {};
    }
    return restride(source, std::move(view));
}

Term slice(const Term& x, int axis, std::int64_t start, std::int64_t count, std::int64_t step) {
    axis = x.normalizeAxis(axis);
    if (count <= 1) step = 1;
    const auto inside = [&](std::int64_t index) { return index >= 0 && index < x.extent(axis); };
    if (count < 0 || (count > 0 && !(inside(start) && inside(checkedSum(start, checkedProduct(count - 1, step)))))) {
        fail("axis {} of {} has no {} elements from {} on", axis, toString(x.shape()), count, start);
    }
    StridedView view = wholeOf(x);
    view.shape[axis] = count;
    view.axes[axis].step = step;
    view.starts[axis] = start;
    return restride(x, std::move(view));
}

Term concat(const Terms& parts, int axis) {
    if (parts.empty()) fail("there is nothing to concatenate");
    Terms filled = parts;
    std::erase_if(filled, [](const Term& part) { return part.count() == 0; });
    // Exporters write an empty part with any shape.
    const Terms& used = filled.empty() ? parts : filled;
    const Term& first = used[0];
    if (used.size() == 1) return first;
    axis = first.normalizeAxis(axis);
    const Axes others = otherAxes({axis}, first.rank());
    Shape shape = first.shape();
    shape[axis] = 0;
    for (const Term& part : used) {
        if (part.type() != first.type() || part.rank() != first.rank() ||
            pick(part.shape(), others) != pick(shape, others)) {
            fail("can't concatenate {} {} and {} {} on axis {}", nameOf(first.type()), toString(first.shape()),
                 nameOf(part.type()), toString(part.shape()), axis);
        }
        shape[axis] = checkedSum(shape[axis], part.extent(axis));
    }
    return first.builder().add(Concat{axis}, used, first.type(), shape);
}

Term stack(Terms parts, int axis) {
    for (Term& part : parts) part = unsqueeze(part, axis);
    return concat(parts, axis);
}

Term iota(Builder& builder, std::int64_t count, DataType type) {
    builder.budget().spendOnConstant({count});
    const auto recipe = [count, type](const std::vector<Tensor>&) {
        Ints values(count);
        std::ranges::iota(values, 0);
        return Tensor::of(type, {count}, values);
    };
    return builder.constant(Constant(type, {count}, digestOf("iota"), {}, recipe));
}

Term positions(const Term& x, int axis, DataType type) {
    return alongAxis(iota(x.builder(), x.extent(axis), type), axis, x.rank());
}

Term fetch(const Term& source, const Terms& indices) {
    const int indexed = narrow<int>(indices.size());
    const auto firstIndexed = source.shape().end() - indexed;
    Shape shape(source.shape().begin(), firstIndexed);
    for (const Term& index : indices) shape = broadcastShapes(shape, index.shape());
    if (elementCount(shape) > 0 && source.count() == 0) fail("can't index the empty {}", toString(source.shape()));

    Op op{.primitive = Map{}, .expression = {.shape = shape}};
    for (const Term& index : indices) {
        if (isFloat(index.type())) fail("indices can't be {}", nameOf(index.type()));
        op.expression.code.push_back(
            {.opcode = Opcode::Load, .type = index.type(), .operand = narrow<int>(op.operands.size())});
        op.operands.push_back(withRank(index, rankOf(shape)).id());
    }
    op.operands.push_back(withRank(source, rankOf(shape) + indexed).id());
    op.expression.code.push_back({Opcode::Fetch, widened(source.type()), axisRange(0, indexed), indexed});
    return source.builder().add(std::move(op), source.type(), std::move(shape));
}

Term takeAlong(const Term& x, const Axes& axes, const Terms& indices) {
    Axes order = axisRange(0, x.rank());
    for (const int axis : axes) {
        order[x.normalizeAxis(axis)] = -1;
        order.push_back(x.normalizeAxis(axis));
    }
    return fetch(restride(x, StridedView::permutation(x.shape(), order)), indices);
}

Term take(const Term& x, int axis, const Term& indices) {
    axis = x.normalizeAxis(axis);
    const Axes after = axisRange(axis + 1, x.rank());
    const Axes order = joined(joined(axisRange(0, axis), Axes(indices.rank(), -1)), joined(after, {axis}));
    return fetch(restride(x, StridedView::permutation(x.shape(), order)),
                 {reshape(indices, joined(indices.shape(), Shape(after.size(), 1)))});
}

Term padConstant(const Term& x, const Ints& before, const Ints& after, const Argument& value) {
    Shape shape = x.shape();
    Axes axes;
    Terms indices;
    Term inside = x.builder().scalar(DataType::Bool, 1.0);
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (before[axis] == 0 && after[axis] == 0) continue;
        shape[axis] = checkedSum(shape[axis], checkedSum(before[axis], after[axis]));
        const Term index = alongAxis(iota(x.builder(), shape[axis], DataType::Int32), axis, x.rank()) - before[axis];
        inside = inside & (index >= 0) & (index < x.extent(axis));
        axes.push_back(axis);
        indices.push_back(index);
    }
    if (axes.empty()) return x;
    if (x.count() == 0) return expand(value.like(x), shape);
    return select(inside, takeAlong(x, axes, indices), value);
}

Term padAxis(const Term& x, int axis, std::int64_t before, std::int64_t after, const Argument& value) {
    Ints befores(x.rank());
    Ints afters(x.rank());
    befores[x.normalizeAxis(axis)] = before;
    afters[x.normalizeAxis(axis)] = after;
    return padConstant(x, befores, afters, value);
}

}  // namespace cv::dnn_cuda
