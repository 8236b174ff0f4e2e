#pragma once

#include <deque>
#include <memory_resource>
#include <string>
#include <unordered_map>

#include "graph/budget.hpp"
#include "graph/program.hpp"

namespace cv::dnn_cuda {

class Builder;

/// A value of a program that is being built. The functions of algebra.hpp and movement.hpp make new ones.
class Term {
public:
    Term() = default;
    Term(Builder& builder, ValueId id) : builder_(&builder), id_(id) {}

    [[nodiscard]] Builder& builder() const { return *builder_; }
    [[nodiscard]] ValueId id() const { return id_; }

    [[nodiscard]] DataType type() const { return value().type; }
    [[nodiscard]] const Shape& shape() const { return value().shape; }
    [[nodiscard]] int rank() const { return rankOf(shape()); }
    [[nodiscard]] std::int64_t count() const { return elementCount(shape()); }
    /// A negative axis counts from the end.
    [[nodiscard]] std::int64_t extent(std::int64_t axis) const { return shape()[normalizeAxis(axis)]; }
    [[nodiscard]] int normalizeAxis(std::int64_t axis) const;

    /// Null unless it is known while planning.
    [[nodiscard]] const Constant* constant() const;
    /// Null for inputs and constants.
    [[nodiscard]] const Op* producer() const;

private:
    [[nodiscard]] const Value& value() const;

    Builder* builder_ = nullptr;
    ValueId id_ = -1;
};

using Terms = std::vector<Term>;

/// Builds a Program. Operations on constants are folded, and one that was already added is not added again.
class Builder {
public:
    Builder() = default;
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;
    ~Builder() = default;

    Term input(DataType type, Shape shape);
    Term constant(Constant constant);
    Term constant(Tensor tensor) { return constant(Constant(std::move(tensor))); }

    template <class T>
    Term scalar(DataType type, T value) {
        return constant(Tensor::of(type, {}, std::vector{value}));
    }
    template <class T>
    Term vector(DataType type, const std::vector<T>& values) {
        return constant(Tensor::of(type, {std::ssize(values)}, values));
    }

    /// `op.output` and `op.origin` are filled in.
    Term add(Op op, DataType type, Shape shape);
    /// A primitive whose result is stored as it is.
    Term add(Primitive primitive, const Terms& inputs, DataType type, Shape shape);

    /// Names the node that later operations come from.
    void setOrigin(std::string origin) { origin_ = std::move(origin); }

    [[nodiscard]] Budget& budget() { return budget_; }

    /// Its terms mean nothing afterwards.
    [[nodiscard]] Program finish(const Terms& outputs);

private:
    friend class Term;
    Term addValue(Value value);

    // What goes with the builder lies apart. Among the program's own small blocks it would leave holes, over which the
    // next program would be scattered, and a large one would miss the caches at every step.
    std::pmr::monotonic_buffer_resource memory_;
    // Deques, so that a Term's shape and producer stay where they are.
    std::pmr::deque<Value> values_{&memory_};
    std::pmr::deque<Op> ops_{&memory_};
    std::vector<ValueId> inputs_;
    std::pmr::unordered_map<Digest, ValueId, HashDigest> known_{&memory_};
    std::string origin_;
    Budget budget_;
};

/// The axis among `rank` that a possibly negative number means.
[[nodiscard]] int normalizeAxis(std::int64_t axis, int rank);

}  // namespace cv::dnn_cuda
