#include "graph/builder.hpp"

#include <algorithm>

#include "graph/evaluate.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

Digest digestOfWork(const Op& op) {
    Digester digester;
    digester.add(op.primitive.index(), op.expression, op.inputs.size());
    std::visit([&](const auto& primitive) { digester.add(primitive); }, op.primitive);
    return digester.finish();
}

Constant fold(const Op& op, std::vector<Constant> sources, DataType type, const Shape& shape) {
    const auto recipe = [op, type, shape](const std::vector<Tensor>& tensors) {
        auto next = tensors.begin();
        return evaluate(op.rebound([&](ValueId) { return *next++; }, Tensor()), type, shape);
    };
    return {type, shape, digestOfWork(op), std::move(sources), recipe};
}

}  // namespace

int normalizeAxis(std::int64_t axis, int rank) {
    if (axis < -rank || axis >= rank) fail("there is no axis {} in a tensor of rank {}", axis, rank);
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

const Value& Term::value() const { return builder_->values_[id_]; }

int Term::normalizeAxis(std::int64_t axis) const { return dnn_cuda::normalizeAxis(axis, rank()); }

const Constant* Term::constant() const {
    const std::optional<Constant>& constant = value().constant;
    return constant ? &*constant : nullptr;
}

const Op* Term::producer() const { return value().producer < 0 ? nullptr : &builder_->ops_[value().producer]; }

Term Builder::addValue(Value value) {
    requireWithinLimits(value.shape);
    budget_.spendOnOperation();
    values_.push_back(std::move(value));
    return {*this, narrow<ValueId>(values_.size() - 1)};
}

Term Builder::input(DataType type, Shape shape) {
    if (elementCount(shape) == 0) {
        inputs_.push_back(addValue({type, shape}).id());
        return constant(Tensor::zeros(type, std::move(shape)));
    }
    const Term term = addValue({type, std::move(shape)});
    inputs_.push_back(term.id());
    return term;
}

Term Builder::constant(Constant constant) {
    const auto [entry, isNew] = known_.try_emplace(constant.digest(), narrow<ValueId>(values_.size()));
    if (isNew) addValue({constant.type(), constant.shape(), std::move(constant)});
    return {*this, entry->second};
}

Term Builder::add(Op op, DataType type, Shape shape) {
    requireWithinLimits(shape);
    if (elementCount(shape) == 0) return constant(Tensor::zeros(type, std::move(shape)));
    const std::vector<ValueId> reads = op.reads();
    const Digest key = Digester().add(digestOfWork(op), reads, type, shape).finish();
    if (const auto known = known_.find(key); known != known_.end()) return {*this, known->second};

    std::vector<Constant> constants;
    for (const ValueId read : reads) {
        if (const Constant* known = Term(*this, read).constant()) constants.push_back(*known);
    }
    if (constants.size() == reads.size()) {
        budget_.spendOnFolding(op, constants, shape);
        return {*this, known_[key] = constant(fold(op, std::move(constants), type, shape)).id()};
    }
    op.output = known_[key] = addValue({type, std::move(shape), std::nullopt, narrow<int>(ops_.size())}).id();
    op.origin = origin_;
    return {*this, ops_.emplace_back(std::move(op)).output};
}

Term Builder::add(Primitive primitive, const Terms& inputs, DataType type, Shape shape) {
    Op op{.primitive = std::move(primitive), .expression = Expression::result(type, shape)};
    for (const Term& input : inputs) op.inputs.push_back(input.id());
    return add(std::move(op), type, std::move(shape));
}

Program Builder::finish(const Terms& outputs) {
    Program program{{std::move_iterator(values_.begin()), std::move_iterator(values_.end())},
                    {std::move_iterator(ops_.begin()), std::move_iterator(ops_.end())},
                    inputs_,
                    {}};
    for (const Term& output : outputs) program.outputs.push_back(output.id());
    removeDeadOps(program);
    return program;
}

}  // namespace cv::dnn_cuda
