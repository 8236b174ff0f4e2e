#include "layers/layer_context.hpp"

#include <algorithm>
#include <cstdlib>

#include "ops/operator_table.hpp"
#include "scalar.h"
#include "support/text.hpp"

namespace cv::dnn_cuda {
namespace {

/// Within an int, as OpenCV's layers read them, so that products of two can't overflow.
std::int64_t toInteger(double value) {
    return std::clamp<std::int64_t>(kernels::convert<long long>(value), INT32_MIN, INT32_MAX);
}

}  // namespace

std::vector<TensorType> inputTypesOf(const NodeContext& node) {
    std::vector<TensorType> types;
    for (std::size_t i = 0; node.hasInput(i); ++i) types.push_back({node.input(i).type(), node.input(i).shape()});
    return types;
}

Term LayerContext::blob(std::size_t index, DataType type) const {
    if (index >= blobCount()) fail("it has too few blobs: {}", blobCount());
    return cast(builder().constant(layer_.blobs[index]), type);
}

std::vector<double> LayerContext::reals(std::string_view name) const {
    if (!has(name)) return {};
    if (const auto* numbers = std::get_if<std::vector<double>>(&layer_.parameters.find(name)->second)) return *numbers;
    std::vector<double> numbers;
    for (const std::string& text : texts(name)) numbers.push_back(std::strtod(text.c_str(), nullptr));
    return numbers;
}

Ints LayerContext::integers(std::string_view name) const {
    const std::vector<double> numbers = reals(name);
    Ints whole(numbers.size());
    std::ranges::transform(numbers, whole.begin(), toInteger);
    return whole;
}

std::vector<std::string> LayerContext::texts(std::string_view name) const {
    if (!has(name)) return {};
    const auto* strings = std::get_if<std::vector<std::string>>(&layer_.parameters.find(name)->second);
    if (strings == nullptr) fail("its parameter '{}' must be text", name);
    return *strings;
}

double LayerContext::real(std::string_view name, double fallback) const {
    const std::vector<double> numbers = reals(name);
    return numbers.empty() ? fallback : numbers[0];
}

std::int64_t LayerContext::integer(std::string_view name, std::int64_t fallback) const {
    const Ints numbers = integers(name);
    return numbers.empty() ? fallback : numbers[0];
}

std::int64_t LayerContext::positive(std::string_view name, std::int64_t fallback) const {
    const std::int64_t value = integer(name, fallback);
    if (value < 1) fail("its parameter '{}' is {}, but must be 1 or more", name, value);
    return value;
}

std::size_t LayerContext::choiceIndex(std::string_view name, std::span<const std::string_view> choices) const {
    const std::vector<std::string> given = texts(name);
    return given.empty() || given[0].empty() ? 0 : parseChoice(name, given[0], choices);
}

Terms LayerContext::callForAll(std::string_view op, OptionalTerms inputs, Attributes attributes) const {
    constexpr int kOpset = 21;
    const Node node{.op = std::string(op), .opset = kOpset, .attributes = std::move(attributes)};
    return findOperator(op)->lower(NodeContext(node, std::move(inputs), builder(), node_.surroundings())).terms;
}

}  // namespace cv::dnn_cuda
