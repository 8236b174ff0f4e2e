#pragma once

#include "graph/algebra.hpp"
#include "layers/layer_description.hpp"
#include "ops/node_context.hpp"
#include "ops/segment.hpp"

namespace cv::dnn_cuda {

/// One layer, as its lowering sees it. OpenCV has already said what results it has.
class LayerContext {
public:
    using Attributes = decltype(Node::attributes);

    LayerContext(const NodeContext& node, const LayerDescription& layer, std::vector<TensorType> results)
        : node_(node), layer_(layer), results_(std::move(results)) {}

    [[nodiscard]] const std::string& type() const { return layer_.type; }
    [[nodiscard]] const LayerDescription& description() const { return layer_; }
    [[nodiscard]] const NodeContext& node() const { return node_; }
    [[nodiscard]] Builder& builder() const { return node_.builder(); }
    [[nodiscard]] Term scalar(double value) const { return builder().scalar(DataType::Float, value); }

    [[nodiscard]] std::size_t inputCount() const { return node_.node().inputs.size(); }
    [[nodiscard]] Terms inputs() const { return node_.inputs(); }
    [[nodiscard]] Term input(std::size_t index) const { return node_.input(index); }
    /// Fails unless it is (batch, channels, height, width).
    [[nodiscard]] Term picture(std::size_t index) const { return node_.input(index, 4, 4); }

    [[nodiscard]] std::size_t blobCount() const { return layer_.blobs.size(); }
    [[nodiscard]] Term blob(std::size_t index, DataType type = DataType::Float) const;

    /// The inputs and then the blobs: many layers take their weights as either.
    [[nodiscard]] std::size_t operandCount() const { return inputCount() + blobCount(); }
    [[nodiscard]] Term operand(std::size_t index) const {
        return index < inputCount() ? input(index) : blob(index - inputCount());
    }

    [[nodiscard]] const std::vector<TensorType>& results() const { return results_; }
    [[nodiscard]] const Shape& resultShape(std::size_t index = 0) const { return results_.at(index).shape; }

    // As in OpenCV, a parameter converts to what is asked for.
    [[nodiscard]] bool has(std::string_view name) const { return layer_.parameters.contains(name); }
    [[nodiscard]] std::vector<double> reals(std::string_view name) const;
    [[nodiscard]] Ints integers(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> texts(std::string_view name) const;
    [[nodiscard]] double real(std::string_view name, double fallback) const;
    [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t fallback) const;
    [[nodiscard]] std::int64_t positive(std::string_view name, std::int64_t fallback) const;
    [[nodiscard]] bool flag(std::string_view name, bool fallback = false) const {
        return real(name, fallback ? 1 : 0) != 0;
    }
    /// One of `choices`, in any letter case. The first is the default.
    [[nodiscard]] std::string_view choice(std::string_view name,
                                          std::initializer_list<std::string_view> choices) const {
        return choices.begin()[choiceIndex(name, choices)];
    }
    [[nodiscard]] std::size_t choiceIndex(std::string_view name, std::span<const std::string_view> choices) const;
    /// The parameter "axis" of `x`.
    [[nodiscard]] int axis(const Term& x, std::int64_t fallback) const {
        return x.normalizeAxis(integer("axis", fallback));
    }

    /// The results of one of ONNX's operators.
    [[nodiscard]] Terms callForAll(std::string_view op, OptionalTerms inputs, Attributes attributes = {}) const;
    [[nodiscard]] Term call(std::string_view op, OptionalTerms inputs, Attributes attributes = {}) const {
        return callForAll(op, std::move(inputs), std::move(attributes)).at(0);
    }

private:
    const NodeContext& node_;
    const LayerDescription& layer_;
    std::vector<TensorType> results_;
};

[[nodiscard]] std::vector<TensorType> inputTypesOf(const NodeContext& node);

/// OpenCV 4 keeps indices in floats.
inline Term asIndices(const Term& x) { return isFloat(x.type()) ? cast(roundToEven(x), DataType::Int64) : x; }

/// x * scale + shift, without the steps that change nothing.
inline Term affine(const Term& x, double scale, double shift) {
    const Term scaled = scale == 1 ? x : x * scale;
    return shift == 0 ? scaled : scaled + shift;
}

}  // namespace cv::dnn_cuda
