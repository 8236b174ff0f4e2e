#include <algorithm>
#include <array>
#include <numeric>

#include "layers/layer_table.hpp"
#include "ops/reduction.hpp"

namespace cv::dnn_cuda {
namespace {

/// OpenCV's name for an operation, and ONNX's.
using Synonym = std::pair<std::string_view, std::string_view>;

template <std::size_t Count>
std::string_view operatorFor(LayerCtx c, std::string_view parameter, const Synonym (&synonyms)[Count]) {
    std::array<std::string_view, Count> names;
    std::ranges::transform(synonyms, names.begin(), &Synonym::first);
    return synonyms[c.choiceIndex(parameter, names)].second;
}

/// An input with fewer channels than the output takes no part in the others.
Outputs eltwise(LayerCtx c) {
    const std::string_view name = c.choice("operation", {"sum", "prod", "mul", "div", "max", "min"});
    const Opcode opcode = name == "sum"   ? Opcode::Add
                          : name == "div" ? Opcode::Divide
                          : name == "max" ? Opcode::Maximum
                          : name == "min" ? Opcode::Minimum
                                          : Opcode::Multiply;
    const std::vector<double> coefficients = opcode == Opcode::Add ? c.reals("coeff") : std::vector<double>();
    const Shape& shape = c.resultShape();
    Terms parts = c.inputs();
    for (std::size_t i = 0; i < parts.size(); ++i) {
        Term& x = parts[i];
        if (i < coefficients.size()) x = affine(x, coefficients[i], 0);
        if (x.count() == elementCount(shape)) x = reshape(x, shape);
        if (x.shape() == shape) continue;
        const std::int64_t channels = shape.at(1);
        const Term neutral = identity(c.builder(), opcode == Opcode::Divide ? Opcode::Multiply : opcode, x.type());
        x = x.extent(1) < channels ? padAxis(x, 1, 0, channels - x.extent(1), neutral) : slice(x, 1, 0, channels);
    }
    Term total = parts[0];
    for (const Term& x : std::span(parts).subspan(1)) total = apply(opcode, total, x);
    return total;
}

Outputs naryEltwise(LayerCtx c) {
    static constexpr Synonym kOperations[] = {{"sum", "Sum"},          {"add", "Add"},
                                              {"sub", "Sub"},          {"mul", "Mul"},
                                              {"div", "Div"},          {"pow", "Pow"},
                                              {"max", "Max"},          {"min", "Min"},
                                              {"mean", "Mean"},        {"mod", "Mod"},
                                              {"fmod", "Mod"},         {"equal", "Equal"},
                                              {"greater", "Greater"},  {"greaterorequal", "GreaterOrEqual"},
                                              {"less", "Less"},        {"lessorequal", "LessOrEqual"},
                                              {"where", "Where"},      {"and", "BitwiseAnd"},
                                              {"or", "BitwiseOr"},     {"xor", "BitwiseXor"},
                                              {"bitshift", "BitShift"}};
    const std::string_view op = operatorFor(c, "operation", kOperations);
    const bool truncates = op == "Mod" && c.choice("operation", {"mod", "fmod"}) == "fmod";
    OptionalTerms inputs;
    for (Term x : c.inputs()) {
        if (isFloat(x.type()) && op == "Mod" && !truncates) x = cast(x, DataType::Int32);  // it takes their whole parts
        inputs.emplace_back(op == "Where" && inputs.empty() ? cast(x, DataType::Bool) : x);
    }
    return c.call(op, inputs, {{"fmod", truncates ? 1 : 0}});
}

/// The numbers span as many axes, from the parameter "axis" on, as it takes.
Term alignedWith(LayerCtx c, const Term& numbers, const Term& x) {
    if (numbers.count() == 1) return reshape(numbers, {});
    Shape shape(x.rank(), 1);
    for (int axis = c.axis(x, 1); axis < x.rank() && elementCount(shape) < numbers.count(); ++axis)
        shape[axis] = x.extent(axis);
    return reshape(numbers, shape);
}

Outputs scale(LayerCtx c) {
    const Term x = c.input(0);
    if (!c.flag("bias_term")) return x * alignedWith(c, c.operand(c.blobCount() > 0 ? c.inputCount() : 1), x);
    const Term bias = alignedWith(c, c.operand(c.operandCount() - 1), x);
    if (c.blobCount() == 2) return x * alignedWith(c, c.blob(0), x) + bias;
    const std::string_view mode = c.choice("mode", {"scale", "equal", "greater", "less"});
    return mode == "scale" ? x + bias : mode == "equal" ? equal(x, bias) : mode == "greater" ? x > bias : x < bias;
}

Outputs reduction(LayerCtx c) {
    static constexpr Synonym kOperations[] = {{"sum", "ReduceSum"},
                                              {"mean", "ReduceMean"},
                                              {"ave", "ReduceMean"},
                                              {"max", "ReduceMax"},
                                              {"min", "ReduceMin"},
                                              {"prod", "ReduceProd"},
                                              {"sum_square", "ReduceSumSquare"},
                                              {"l1", "ReduceL1"},
                                              {"l2", "ReduceL2"},
                                              {"log_sum", "ReduceLogSum"},
                                              {"log_sum_exp", "ReduceLogSumExp"}};
    Ints axes = c.integers("axes");
    if (c.has("deleted_dims")) {  // before OpenCV 4.8: as many of the last axes
        axes.resize(c.integers("deleted_dims").size());
        std::ranges::iota(axes, -std::ssize(axes));
    }
    if (axes.empty() && c.flag("noop_with_empty_axes")) return c.input(0);
    return c.call(operatorFor(c, "reduce", kOperations), {c.input(0)}, {{"axes", axes}});
}

Outputs argument(LayerCtx c) {
    const Term x = c.input(0);
    return argExtreme(c.choice("op", {"max", "min"}) == "max" ? Opcode::Maximum : Opcode::Minimum, x, c.axis(x, 0),
                      c.flag("select_last_index") ? Tie::Last : Tie::First);
}

Term cumulativeSum(LayerCtx c, const Term& x) {
    const Term axis = c.inputCount() > 1 ? c.input(1) : c.scalar(c.real("axis", 0));
    return c.call("CumSum", {x, axis},
                  {{"exclusive", c.integer("exclusive", 0)}, {"reverse", c.integer("reverse", 0)}});
}

constexpr LayerType kTypes[] = {
    {"Arg", argument},
    {"Compare", scale},
    {"CumSum", forEachInput<cumulativeSum>},
    {"Eltwise", eltwise},
    {"NaryEltwise", naryEltwise},
    {"Reduce", reduction},
    {"Scale", scale},
    {"Shift", scale},
};

}  // namespace

LayerFamily arithmeticLayers() { return {"Arithmetic and reductions", kTypes}; }

}  // namespace cv::dnn_cuda
