#include <algorithm>
#include <ranges>

#include "passes/axis_orders.hpp"
#include "passes/passes.hpp"
#include "support/arithmetic.hpp"

// First, from the outputs back, values are assigned places in the outputs and concats that they end up in.
// Then, from the inputs on, the rest get buffers of their own, and whatever is not where it is needed is copied.
namespace cv::dnn_cuda {
namespace {

constexpr std::int64_t kVectorBytes = 16;

/// The summed axes of a product's weights, outermost first.
Axes depthAxes(const Op& product) {
    const int rank = rankOf(product.expression.shape);
    return product.is<MatMul>() ? Axes{rank - 1} : joined(axisRange(2, rank), {1});
}

/// Kernels read weights as rows that are contiguous over the summed axes, and start on 16-byte boundaries.
Layout packedRows(const Shape& shape, const Axes& depth, DataType type) {
    const Axes rows = otherAxes(depth, rankOf(shape));
    Layout layout = Layout::dense(shape, joined(rows, depth));
    const std::int64_t length = elementCount(pick(shape, depth));
    const std::int64_t pitch = roundUp(length, kVectorBytes / narrow<std::int64_t>(sizeOf(type)));
    for (const int axis : rows) layout.strides[axis] = layout.strides[axis] / length * pitch;
    return layout;
}

bool hasPackedRows(const Place& weights, const Axes& depth) {
    const Layout& layout = weights.layout;
    const auto aligned = [&](std::int64_t elements) {
        return elements * narrow<std::int64_t>(sizeOf(weights.type)) % kVectorBytes == 0;
    };
    return Layout{pick(layout.shape, depth), pick(layout.strides, depth)}.isContiguous() && aligned(layout.offset) &&
           std::ranges::all_of(pick(layout.broadcastStrides(layout.rank()), otherAxes(depth, layout.rank())), aligned);
}

class Placer {
public:
    Placer(const Program& program, Optimizations optimizations)
        : program_(program),
          optimizations_(optimizations),
          targets_(program.values.size()),
          places_(program.values.size()) {
        if (optimizations.has(Optimization::ChannelsLast)) {
            orders_ = chooseAxisOrders(program);
        } else {
            for (const Value& value : program.values) orders_.push_back(axisRange(0, rankOf(value.shape)));
        }
    }

    Schedule run() && {
        for (const ValueId input : program_.inputs) {
            places_[input] = newPlace(BufferRole::Input, input, Layout::contiguous(shapeOf(input)));
            schedule_.inputs.push_back(places_[input].buffer);
        }
        std::vector<Place> outputs;
        for (const ValueId output : program_.outputs) {
            outputs.push_back(newPlace(BufferRole::Output, output, Layout::contiguous(shapeOf(output))));
            schedule_.outputs.push_back(outputs.back().buffer);
            offer(output, outputs.back());
        }
        for (const Op& op : std::views::reverse(program_.ops)) passTargetBack(op);
        for (const Op& op : program_.ops) {
            origin_ = op.origin;
            places_[op.output] = op.onlyMovesData() ? move(op) : compute(op);
        }
        for (std::size_t i = 0; i < outputs.size(); ++i) deliver(placeOf(program_.outputs[i]), outputs[i]);
        return std::move(schedule_);
    }

private:
    [[nodiscard]] const Shape& shapeOf(ValueId value) const { return program_.values[value].shape; }

    Place newPlace(BufferRole role, ValueId id, const Layout& layout, std::optional<DataType> narrowedTo = {}) {
        const Value& value = program_.values[id];
        const DataType type = narrowedTo.value_or(value.type);
        const bool isConstant = role == BufferRole::Constant;
        schedule_.buffers.push_back({role, type, layout, isConstant ? value.constant : std::nullopt});
        return {narrow<BufferId>(schedule_.buffers.size() - 1), type, layout, isConstant,
                value.narrowed || type != value.type};
    }

    /// Where a value is to be written.
    const Place& targetOf(ValueId value) {
        std::optional<Place>& target = targets_[value];
        if (!target) target = newPlace(BufferRole::Temporary, value, Layout::dense(shapeOf(value), orders_[value]));
        return *target;
    }

    /// Asks that a value be written straight into `place`.
    void offer(ValueId value, const Place& place) {
        const bool movable = program_.values[value].producer >= 0 && program_.values[value].type == place.type;
        if (optimizations_.has(Optimization::InPlace) && movable && !targets_[value]) targets_[value] = place;
    }

    std::vector<Place> partsOf(const Op& concat) {
        const Place whole = targetOf(concat.output);
        const int axis = concat.as<Concat>()->axis;
        std::vector<Place> parts;
        std::int64_t start = 0;
        for (const ValueId input : concat.inputs) {
            parts.push_back(whole.withLayout(whole.layout.sliced(axis, start, shapeOf(input)[axis])));
            start += shapeOf(input)[axis];
        }
        return parts;
    }

    void passTargetBack(const Op& op) {
        if (op.is<Concat>()) {
            const std::vector<Place> parts = partsOf(op);
            for (std::size_t i = 0; i < parts.size(); ++i) offer(op.inputs[i], parts[i]);
        } else if (const std::optional<Place>& target = targets_[op.output]; target && op.onlyMovesData()) {
            const Shape& source = shapeOf(op.inputs[0]);
            const auto layout = op.is<Reshape>() ? target->layout.reshaped(source)
                                                 : op.as<Restride>()->view.sourceLayout(source, target->layout);
            if (layout) offer(op.inputs[0], target->withLayout(*layout));
        }
    }

    /// The value in a buffer of the given layout. Its readers share one such buffer.
    Place laidOut(ValueId value, const Layout& layout, std::optional<DataType> narrowedTo = {}) {
        const Digest key = Digester().add(value, layout, narrowedTo.has_value()).finish();
        if (const auto found = relaid_.find(key); found != relaid_.end()) return found->second;
        const bool isConstant = program_.values[value].constant.has_value();
        const Place place =
            newPlace(isConstant ? BufferRole::Constant : BufferRole::Temporary, value, layout, narrowedTo);
        if (!isConstant) deliver(places_[value], place);
        return relaid_[key] = place;
    }

    Place placeOf(ValueId value) {
        return program_.values[value].constant ? laidOut(value, Layout::contiguous(shapeOf(value))) : places_[value];
    }

    void deliver(const Place& from, const Place& to) {
        if ((from.buffer == to.buffer && from.layout.matches(to.layout)) || elementCount(to.shape()) == 0) return;
        schedule_.steps.push_back({Map{}, {}, Expression::copy(from.type, to.shape()), {from}, to, origin_});
    }

    Place move(const Op& op) {
        if (op.is<Concat>()) {
            const std::vector<Place> parts = partsOf(op);
            for (std::size_t i = 0; i < parts.size(); ++i) deliver(placeOf(op.inputs[i]), parts[i]);
            return targetOf(op.output);
        }
        const Place source = placeOf(op.inputs[0]);
        if (const auto* moved = op.as<Restride>()) return source.withLayout(moved->view.appliedTo(source.layout));
        if (const auto layout = source.layout.reshaped(shapeOf(op.output))) return source.withLayout(*layout);
        // A copy, then: to where the result is wanted if the source's shape can express that.
        const Place& target = targetOf(op.output);
        if (const auto layout = target.layout.reshaped(source.shape())) {
            deliver(source, target.withLayout(*layout));
            return target;
        }
        return laidOut(op.inputs[0], Layout::contiguous(source.shape()))
            .withLayout(Layout::contiguous(shapeOf(op.output)));
    }

    Place compute(const Op& op) {
        const Place output = targetOf(op.output);
        const auto translate = [&](ValueId value) {
            const bool followsOutput =
                program_.values[value].constant && rankOf(shapeOf(value)) == output.layout.rank();
            return followsOutput ? laidOut(value, Layout::dense(shapeOf(value), output.layout.axisOrder()))
                                 : placeOf(value);
        };
        Op bare = op;
        if (op.isProduct() || op.is<Attention>()) bare.inputs.clear();
        Step step = bare.rebound(translate, output);
        if (op.isProduct()) step.inputs = {activationsOf(op), weightsOf(op)};
        if (op.is<Attention>())
            step.inputs = {halfRowsOf(op.inputs[0]), halfRowsOf(op.inputs[1]), halfRowsOf(op.inputs[2])};
        if (op.is<Attention>() && op.inputs.size() > 3) step.inputs.push_back(placeOf(op.inputs[3]));
        schedule_.steps.push_back(std::move(step));
        return output;
    }

    /// Kernels take any strides, but with more than a few channels a transposing copy is faster than gathering them.
    Place activationsOf(const Op& product) {
        constexpr std::int64_t kFewChannels = 8;
        const ValueId value = product.inputs[0];
        const int rank = rankOf(shapeOf(value));
        const Layout wanted =
            Layout::dense(shapeOf(value), product.is<MatMul>() ? axisRange(0, rank) : channelsLast(rank));
        if (program_.values[value].constant) return laidOut(value, wanted);
        const int channels = product.is<MatMul>() ? rank - 1 : 1;
        const bool gathers = places_[value].layout.strides[channels] != 1 && shapeOf(value)[channels] > kFewChannels;
        return gathers && optimizations_.has(Optimization::ChannelsLast) ? laidOut(value, wanted) : places_[value];
    }

    Place weightsOf(const Op& product) {
        const ValueId id = product.inputs[1];
        const Value& value = program_.values[id];
        if (const auto* convolution = product.as<Convolution>();
            convolution != nullptr && isDepthwise(*convolution, value.shape)) {
            return laidOut(id, Layout::dense(value.shape, joined(axisRange(1, rankOf(value.shape)), {0})));
        }
        const Axes depth = depthAxes(product);
        return !value.constant && hasPackedRows(places_[id], depth)
                   ? places_[id]
                   : laidOut(id, packedRows(value.shape, depth, value.type));
    }

    Place halfRowsOf(ValueId id) {
        const Value& value = program_.values[id];
        const bool ready =
            !value.constant && value.type == DataType::Half && hasPackedRows(places_[id], {rankOf(value.shape) - 1});
        return ready ? places_[id] : laidOut(id, Layout::contiguous(value.shape), DataType::Half);
    }

    const Program& program_;
    Optimizations optimizations_;
    std::vector<Axes> orders_;
    std::vector<std::optional<Place>> targets_;
    std::vector<Place> places_;
    std::map<Digest, Place> relaid_;
    std::string origin_;
    Schedule schedule_;
};

}  // namespace

Schedule placeValues(const Program& program, Optimizations optimizations) {
    return Placer(program, optimizations).run();
}

}  // namespace cv::dnn_cuda
