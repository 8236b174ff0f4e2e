#include "passes/axis_orders.hpp"

#include <algorithm>
#include <ranges>

namespace cv::dnn_cuda {
namespace {

/// The order that lets a tensor of `rank` axes be walked along with `model`.
Axes orderLike(const Layout& model, int rank) {
    const Ints strides = model.broadcastStrides(rank);
    const auto moving = [&](int axis) { return model.strides[axis] != 0 || model.shape[axis] == 1; };
    if (model.rank() == rank && std::ranges::all_of(axisRange(0, rank), moving)) return model.axisOrder();
    const auto inner = std::ranges::find(strides, 1);
    if (inner == strides.end()) return axisRange(0, rank);
    const int axis = static_cast<int>(inner - strides.begin());
    return joined(otherAxes({axis}, rank), {axis});
}

/// The layout that each value would have if only its writer had a say.
std::vector<Layout> naturalLayouts(const Program& program) {
    std::vector<Layout> layouts;
    layouts.reserve(program.values.size());
    for (const Value& value : program.values) layouts.push_back(Layout::contiguous(value.shape));
    for (const Op& op : program.ops) {
        Layout& layout = layouts[op.output];
        if (const auto* moved = op.as<Restride>()) {
            layout = moved->view.appliedTo(layouts[op.inputs[0]]);
        } else if (op.is<Reshape>()) {
            layout = layouts[op.inputs[0]].reshaped(layout.shape).value_or(layout);
        } else if (op.is<Convolution>()) {
            layout = Layout::dense(layout.shape, channelsLast(layout.rank()));
        } else if (op.is<Map>() || op.is<Concat>() || op.is<Pool>()) {
            const ValueId largest = std::ranges::max(op.reads(), {}, [&](ValueId read) {
                return program.values[read].constant ? 0 : elementCount(program.values[read].shape);
            });
            layout = Layout::dense(layout.shape, orderLike(layouts[largest], layout.rank()));
        }
    }
    return layouts;
}

/// What a value's readers would like. A convolution's wish outweighs the others.
struct Wish {
    Axes order;
    bool firm = false;
};

/// The order of the source under which the view has `order`.
Axes orderBehind(const StridedView& view, const Axes& order) {
    Axes used;
    for (const int axis : order) {
        if (view.axes[axis].step == 0) continue;
        std::erase(used, view.axes[axis].source);
        used.push_back(view.axes[axis].source);
    }
    return joined(otherAxes(used, rankOf(view.starts)), used);
}

std::optional<Wish> wishForInput(const Op& op, const std::optional<Wish>& ofOutput, const Layout& natural) {
    const Axes rowMajor = axisRange(0, natural.rank());
    if (op.is<Convolution>()) return Wish{channelsLast(natural.rank()), true};
    if (op.is<MatMul>() && natural.strides.back() != 1) return Wish{rowMajor};
    if (const auto* moved = op.as<Restride>(); moved != nullptr && ofOutput) {
        if (!ofOutput->firm && !moved->view.isRearrangement(natural.shape)) return std::nullopt;
        return Wish{orderBehind(moved->view, ofOutput->order), ofOutput->firm};
    }
    if (op.is<Reshape>()) {
        const Shape& shape = op.expression.shape;
        const auto wished = ofOutput ? Layout::dense(shape, ofOutput->order).reshaped(natural.shape) : std::nullopt;
        if (wished) return Wish{wished->axisOrder(), ofOutput->firm};
        if (!natural.reshaped(shape)) return Wish{rowMajor};
    }
    return std::nullopt;
}

}  // namespace

Axes channelsLast(int rank) { return joined(otherAxes({1}, rank), {1}); }

std::vector<Axes> chooseAxisOrders(const Program& program) {
    const std::vector<Layout> natural = naturalLayouts(program);
    std::vector<std::optional<Wish>> wishes(natural.size());
    for (const Op& op : std::views::reverse(program.ops)) {
        if (op.inputs.empty()) continue;
        std::optional<Wish>& current = wishes[op.inputs[0]];
        const std::optional<Wish> wish = wishForInput(op, wishes[op.output], natural[op.inputs[0]]);
        if (wish && (!current || (wish->firm && !current->firm))) current = wish;
    }
    std::vector<Axes> orders;
    orders.reserve(natural.size());
    for (std::size_t value = 0; value < natural.size(); ++value) {
        orders.push_back(wishes[value].value_or(Wish{natural[value].axisOrder()}).order);
    }
    return orders;
}

}  // namespace cv::dnn_cuda
