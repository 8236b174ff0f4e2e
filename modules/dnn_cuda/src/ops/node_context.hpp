#pragma once

#include <optional>
#include <string_view>

#include "graph/model.hpp"
#include "graph/movement.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

using OptionalTerms = std::vector<std::optional<Term>>;

/// What a lowering needs beyond its own node. Any of these may end the segment, by an exception that the lowering
/// lets pass; the node is then lowered again, once the values so far have been computed.
class Surroundings {
public:
    virtual ~Surroundings() = default;

    /// The elements of a term that decides a shape or a branch.
    virtual Tensor read(const Term& term) = 0;

    /// The same value, but not computed again if a later `read` ends the segment.
    virtual Term keep(const Term& term) = 0;

    virtual Terms inlineGraph(const Graph& graph, const Terms& inputs) = 0;

    /// The outputs of a node that the host drives: a Loop, or host code.
    virtual Terms callHost(const Node& node) = 0;
};

/// One node, as its operator's lowering sees it.
class NodeContext {
public:
    NodeContext(const Node& node, OptionalTerms inputs, Builder& builder, Surroundings& surroundings)
        : node_(node), inputs_(std::move(inputs)), builder_(builder), surroundings_(surroundings) {}

    [[nodiscard]] const Node& node() const { return node_; }
    [[nodiscard]] int opset() const { return node_.opset; }
    [[nodiscard]] Builder& builder() const { return builder_; }
    [[nodiscard]] Surroundings& surroundings() const { return surroundings_; }

    [[nodiscard]] bool hasInput(std::size_t index) const { return index < inputs_.size() && inputs_[index]; }
    [[nodiscard]] Term input(std::size_t index) const;
    /// Fails unless its rank is within the bounds.
    [[nodiscard]] Term input(std::size_t index, int lowestRank, int highestRank = kAnyRank) const;
    /// A missing input is a scalar of the type of `like`.
    [[nodiscard]] Term inputOr(std::size_t index, const Argument& fallback, const Term& like) const;
    /// At least one.
    [[nodiscard]] Terms inputs() const;

    [[nodiscard]] std::size_t outputCount() const { return node_.outputs.size(); }
    [[nodiscard]] bool wantsOutput(std::size_t index) const {
        return index < outputCount() && node_.outputs[index] != kAbsent;
    }

    [[nodiscard]] bool has(std::string_view attribute) const { return node_.attributes.contains(attribute); }

    template <class T>
    [[nodiscard]] const T& required(std::string_view attribute) const {
        const auto found = node_.attributes.find(attribute);
        if (found == node_.attributes.end()) fail("the attribute '{}' is missing", attribute);
        if (!std::holds_alternative<T>(found->second)) fail("the attribute '{}' has the wrong type", attribute);
        return std::get<T>(found->second);
    }
    template <class T>
    [[nodiscard]] T optional(std::string_view attribute, const T& fallback) const {
        return has(attribute) ? required<T>(attribute) : fallback;
    }

    [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t fallback) const {
        return optional(name, fallback);
    }
    [[nodiscard]] bool flag(std::string_view name, bool fallback = false) const {
        return integer(name, fallback ? 1 : 0) != 0;
    }
    [[nodiscard]] double real(std::string_view name, double fallback) const { return optional(name, fallback); }
    [[nodiscard]] Ints integers(std::string_view name, const Ints& fallback = {}) const {
        return optional(name, fallback);
    }
    [[nodiscard]] const Graph& graph(std::string_view name) const {
        return *required<std::shared_ptr<const Graph>>(name);
    }
    [[nodiscard]] DataType dataType(std::string_view name, DataType fallback) const;

    /// A string attribute that must be one of `choices`. The first is the default.
    [[nodiscard]] std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices) const;

    /// The attribute "axis" of `x`.
    [[nodiscard]] int axis(const Term& x, std::int64_t fallback) const {
        return x.normalizeAxis(integer("axis", fallback));
    }

    /// The elements of an input that decides a shape; none if it is missing.
    template <class T = std::int64_t>
    [[nodiscard]] std::vector<T> readInput(std::size_t index) const {
        return hasInput(index) ? surroundings_.read(input(index)).values<T>() : std::vector<T>();
    }
    template <class T = std::int64_t>
    [[nodiscard]] T readScalar(const Term& term) const {
        if (term.count() != 1) fail("a single number is expected, not {}", toString(term.shape()));
        return surroundings_.read(term).values<T>()[0];
    }

    /// A list that was an attribute in older operator sets, and is an input in newer ones.
    [[nodiscard]] Ints listFrom(std::string_view attribute, std::size_t index) const {
        return has(attribute) ? integers(attribute) : readInput(index);
    }

private:
    static constexpr int kAnyRank = 1 << 30;

    const Node& node_;
    OptionalTerms inputs_;
    Builder& builder_;
    Surroundings& surroundings_;
};

/// Possibly negative axes, each at most once, in the order given.
[[nodiscard]] Axes normalizeAxes(const Ints& axes, int rank);

}  // namespace cv::dnn_cuda
