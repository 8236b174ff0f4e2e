#pragma once

#include <span>
#include <string_view>

#include "ops/node_context.hpp"

namespace cv::dnn_cuda {

/// What a lowering returns: one Term, or several.
struct Outputs {
    Outputs(const Term& term) : terms{term} {}
    Outputs(Terms all) : terms(std::move(all)) {}
    Outputs(std::initializer_list<Term> all) : terms(all) {}

    Terms terms;
};

/// The parameter of every lowering.
using Ctx = const NodeContext&;

struct Operator {
    std::string_view name;
    Outputs (*lower)(Ctx);
    std::string_view limits = {};  ///< what it refuses, for the manual
};

struct OperatorFamily {
    std::string_view title;
    std::span<const Operator> operators;
};

[[nodiscard]] std::vector<OperatorFamily> operatorFamilies();

/// Null if it is not supported.
[[nodiscard]] const Operator* findOperator(std::string_view name);

/// The nodes without an operator, those of subgraphs included.
[[nodiscard]] std::vector<const Node*> unsupportedNodes(const Graph& graph);

/// Fails, naming them all, if there are any.
void requireSupported(const Model& model);

// Each family's file defines one of these.
OperatorFamily activationOperators();
OperatorFamily arithmeticOperators();
OperatorFamily attentionOperators();
OperatorFamily controlOperators();
OperatorFamily convolutionOperators();
OperatorFamily indexingOperators();
OperatorFamily linearOperators();
OperatorFamily lossOperators();
OperatorFamily normalizationOperators();
OperatorFamily paddingOperators();
OperatorFamily poolingOperators();
OperatorFamily quantizationOperators();
OperatorFamily recurrentOperators();
OperatorFamily reductionOperators();
OperatorFamily resizeOperators();
OperatorFamily samplingOperators();
OperatorFamily selectionOperators();
OperatorFamily shapeOperators();
OperatorFamily signalOperators();

}  // namespace cv::dnn_cuda
