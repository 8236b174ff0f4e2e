#include "graph/evaluate.hpp"

#include "graph/evaluate_expression.hpp"
#include "graph/evaluate_frames.hpp"
#include "graph/evaluate_order.hpp"
#include "graph/evaluate_window.hpp"
#include "support/arithmetic.hpp"
#include "support/overloaded.hpp"

namespace cv::dnn_cuda {
namespace {

Tensor reshaped(const Tensor& source, const Shape& shape) {
    if (auto layout = source.layout.reshaped(shape)) return source.withLayout(*std::move(layout));
    return source.converted(source.type).withLayout(Layout::contiguous(shape));
}

Tensor concatenated(const std::vector<Tensor>& parts, int axis, const Shape& shape) {
    Tensor whole = Tensor::zeros(parts[0].type, shape);
    std::int64_t start = 0;
    for (const Tensor& part : parts) {
        copyElements(whole.withLayout(whole.layout.sliced(axis, start, part.shape()[axis])), part);
        start += part.shape()[axis];
    }
    return whole;
}

Tensor resultOfPrimitive(const HostOperation& operation) {
    const std::vector<Tensor>& in = operation.inputs;
    const Shape& shape = operation.expression.shape;
    return std::visit(
        Overloaded{
            [](const Map&) { return Tensor(); },
            [&](const Reshape&) { return reshaped(in[0], shape); },
            [&](const Restride& restride) { return in[0].withLayout(restride.view.appliedTo(in[0].layout)); },
            [&](const Concat& concat) { return concatenated(in, concat.axis, shape); },
            [&](const Convolution& convolution) { return convolve(convolution, in[0], in[1], shape); },
            [&](const MatMul&) { return multiplyMatrices(in[0], in[1], shape); },
            [&](const Attention& attention) { return attend(attention, in, shape); },
            [&](const Pool& pool) { return poolWindows(pool, in[0], shape); },
            [&](const Sort& sort) { return sortRows(sort, in[0]); },
            [&](const Scan& scan) { return scanRows(scan, in[0]); },
            [&](const Scatter& scatter) { return scatterRows(scatter, in[0], in[1], in[2]); },
            [&](const Suppress& suppress) { return suppressBoxes(suppress, in[0], in[1]); },
            [&](const ReadFrames& reading) { return readFrames(reading, in[0], shape); },
        },
        operation.primitive);
}

Tensor momentOfRows(const Tensor& rows, Opcode moment) {
    Expression expression = Expression::copy(DataType::Double, rows.shape());
    expression.reducedAxes = {rows.layout.rank() - 1};
    expression.code.push_back({Opcode::Multiply, DataType::Double, {0, 0}});
    expression.code.push_back({Opcode::Reduce, DataType::Double, {moment == Opcode::RowSum ? 0 : 1}});
    Shape shape = rows.shape();
    shape.at(shape.size() - 1) = 1;
    Tensor totals = Tensor::zeros(DataType::Double, shape);
    evaluateExpression(expression, {}, {rows}, totals);
    return totals;
}

}  // namespace

void evaluateInto(const HostOperation& operation) {
    Expression expression = operation.expression;
    std::vector<Tensor> operands = operation.operands;
    for (Instruction& instruction : expression.code) {
        if (instruction.opcode != Opcode::RowSum && instruction.opcode != Opcode::RowSquares) continue;
        operands.push_back(momentOfRows(operation.inputs[0], instruction.opcode));
        instruction = {.opcode = Opcode::Load, .operand = narrow<int>(operands.size()) - 1};
    }
    evaluateExpression(expression, resultOfPrimitive(operation), operands, operation.output);
}

Tensor evaluate(HostOperation operation, DataType type, const Shape& shape) {
    if (operation.onlyMovesData()) return resultOfPrimitive(operation);
    operation.output = Tensor::zeros(type, shape);
    evaluateInto(operation);
    return operation.output;
}

}  // namespace cv::dnn_cuda
