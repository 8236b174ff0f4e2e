#include <algorithm>
#include <ranges>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

// A classifier often reads one token of a transformer's last layer. From the outputs back, each value gets the box that
// its readers need. Products of which half or less is needed are then computed there alone, as is all that follows.
namespace cv::dnn_cuda {
namespace {

struct Box {
    Ints first, end;

    static Box whole(const Shape& shape) { return {Ints(shape.size()), shape}; }

    [[nodiscard]] Shape shape() const {
        Shape extents(end.size());
        std::ranges::transform(end, first, extents.begin(), std::minus{});
        return extents;
    }

    void cover(const Box& other) {
        std::ranges::transform(first, other.first, first.begin(), std::ranges::min);
        std::ranges::transform(end, other.end, end.begin(), std::ranges::max);
    }
};

/// `box` along the given axes, as far as `shape` does not broadcast there, and everything along the others.
Box along(const Axes& axes, const Box& box, const Shape& shape) {
    Box result = Box::whole(shape);
    for (const int axis : axes) {
        if (shape[axis] == 1) continue;
        result.first[axis] = box.first[axis];
        result.end[axis] = box.end[axis];
    }
    return result;
}

StridedView viewOf(const Box& box, const StridedView& view) {
    StridedView part = StridedView::permutation(box.shape(), axisRange(0, rankOf(box.end)));
    part.starts = box.first;
    return part.after(view);
}

Box sourceOf(const StridedView& view) {
    Box box{view.starts, view.starts};
    for (std::size_t axis = 0; axis < view.axes.size(); ++axis) {
        const auto [source, step] = view.axes[axis];
        if (step != 0) (step > 0 ? box.end : box.first)[source] += step * (view.shape[axis] - 1);
    }
    for (std::int64_t& end : box.end) ++end;
    return box;
}

/// The same elements under another shape, if they are a box there too.
std::optional<Box> reshaped(const Box& box, const Shape& from, const Shape& to) {
    const Layout elements =
        viewOf(box, StridedView::permutation(from, axisRange(0, rankOf(from)))).appliedTo(Layout::contiguous(from));
    const auto [first, end] = elements.bounds();
    const Ints strides = Layout::contiguous(to).strides;
    Box result;
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        result.first.push_back(first / strides[axis] % to[axis]);
        result.end.push_back((end - 1) / strides[axis] % to[axis] + 1);
        if (result.end.back() <= result.first.back()) return std::nullopt;
    }
    if (elementCount(result.shape()) != elementCount(elements.shape)) return std::nullopt;
    const auto same = elements.reshaped(result.shape());
    return same && same->matches({result.shape(), strides, first}) ? std::optional(result) : std::nullopt;
}

class Skipper {
public:
    explicit Skipper(const Program& program) : program_(program), rewriter_(program), boxes_(program.values.size()) {}

    Program run() && {
        for (const ValueId output : program_.outputs) need(output, Box::whole(shapeOf(output)));
        for (const Op& op : std::views::reverse(program_.ops)) {
            boxes_[op.output] = computable(op, boxes_[op.output].value());
            const std::vector<ValueId> reads = op.reads();
            for (std::size_t slot = 0; slot < reads.size(); ++slot) need(reads[slot], partRead(op, slot));
        }
        return rewriter_.run([&](const Op& op) { return rebuild(op); });
    }

private:
    [[nodiscard]] const Shape& shapeOf(ValueId value) const { return program_.values[value].shape; }

    void need(ValueId value, const Box& box) {
        std::optional<Box>& needed = boxes_[value];
        if (!needed) needed = box;
        needed->cover(box);
    }

    /// The least that the op can compute to give `box`.
    [[nodiscard]] Box computable(const Op& op, const Box& box) const {
        const Shape& shape = shapeOf(op.output);
        if (op.is<MatMul>() || op.is<Attention>()) return along(axisRange(0, rankOf(shape) - 1), box, shape);
        const bool any =
            op.is<Map>() || op.is<Restride>() || (op.is<Reshape>() && reshaped(box, shape, shapeOf(op.inputs[0])));
        return any ? box : Box::whole(shape);
    }

    [[nodiscard]] Box partRead(const Op& op, std::size_t slot) const {
        const Box& box = boxes_[op.output].value();
        const Shape& shape = shapeOf(slot < op.inputs.size() ? op.inputs[slot] : op.operands[slot - op.inputs.size()]);
        const int rank = rankOf(box.end);
        if (const auto* moved = op.as<Restride>()) return sourceOf(viewOf(box, moved->view));
        if (op.is<Reshape>()) return reshaped(box, shapeOf(op.output), shape).value_or(Box::whole(shape));
        if (op.is<Map>()) return along(otherAxes(op.expression.reducedAxes, rank), box, shape);
        if (!op.is<MatMul>() && !op.is<Attention>()) return Box::whole(shape);
        const bool hasRows = slot == 0 || slot == 3;
        return along(axisRange(0, hasRows ? rank - 1 : rank - 2), box, shape);
    }

    [[nodiscard]] bool isCut(ValueId value) { return rewriter_[value].shape() != shapeOf(value); }

    Term part(ValueId value, const Box& box) {
        Term x = rewriter_[value];
        const Ints origin = isCut(value) ? boxes_[value].value().first : Ints(x.rank());
        for (int axis = 0; axis < x.rank(); ++axis)
            x = slice(x, axis, box.first[axis] - origin[axis], box.shape()[axis]);
        return x;
    }

    Term rebuild(const Op& op) {
        const Box& box = boxes_[op.output].value();
        const std::vector<ValueId> reads = op.reads();
        const bool repays = (op.is<MatMul>() || op.is<Attention>()) &&
                            2 * elementCount(box.shape()) <= elementCount(shapeOf(op.output));
        if (!repays && std::ranges::none_of(reads, [&](ValueId read) { return isCut(read); }))
            return rewriter_.copy(op);

        Terms parts;
        for (std::size_t slot = 0; slot < reads.size(); ++slot) parts.push_back(part(reads[slot], partRead(op, slot)));
        if (op.is<Reshape>()) return reshape(parts[0], box.shape());
        if (const auto* moved = op.as<Restride>()) {
            StridedView view = viewOf(box, moved->view);
            std::ranges::transform(view.starts, partRead(op, 0).first, view.starts.begin(), std::minus{});
            return restride(parts[0], std::move(view));
        }
        auto next = parts.begin();
        Op smaller = op.rebound([&](ValueId) { return (next++)->id(); }, ValueId{});
        for (const int axis : otherAxes(op.expression.reducedAxes, rankOf(box.end)))
            smaller.expression.shape[axis] = box.shape()[axis];
        return parts[0].builder().add(std::move(smaller), program_.values[op.output].type, box.shape());
    }

    const Program& program_;
    Rewriter rewriter_;
    std::vector<std::optional<Box>> boxes_;
};

}  // namespace

Program skipUnreadRows(const Program& program) { return Skipper(program).run(); }

}  // namespace cv::dnn_cuda
