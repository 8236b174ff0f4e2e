#include <cmath>

#include "layers/layer_table.hpp"
#include "ops/activation.hpp"
#include "ops/einsum.hpp"

namespace cv::dnn_cuda {
namespace {

Term product(LayerCtx c, const Term& a, const Term& b) {
    return matmul(c.flag("transA") ? swapAxes(a, -1, -2) : a, c.flag("transB") ? swapAxes(b, -1, -2) : b);
}

Term scaledSum(LayerCtx c, const Term& y, const Term& bias) {
    // OpenCV 4 stores a vector as a column.
    const Term aligned = c.integer("real_ndims_C", -1) == 1 ? flatten(bias) : bias;
    return y + affine(aligned, c.real("beta", 1), 0);
}

Outputs innerProduct(LayerCtx c) {
    const Term x = c.input(0);
    if (c.blobCount() == 0) return product(c, x, c.input(1));
    const std::int64_t outputs = std::max<std::int64_t>(c.resultShape().at(c.resultShape().size() - 1), 1);
    const int axis = c.flag("is_matmul") ? x.rank() - 1 : c.axis(x, 1);
    Term rows = mergeAxes(x, axis, x.rank() - axis);
    const std::int64_t depth = std::max<std::int64_t>(rows.extent(-1), 1);
    Shape shape{outputs, depth};
    if (const std::int64_t matrices = c.blob(0).count() / outputs / depth;
        matrices > 1 && c.flag("is_matmul") && rows.count() > 0) {
        shape = joined({matrices}, shape);
        rows = reshape(rows, {rows.count() / matrices / rows.extent(-2) / depth, matrices, rows.extent(-2), depth});
    }
    const Term y = matmul(rows.rank() < 2 ? unsqueeze(rows, 0) : rows, swapAxes(reshape(c.blob(0), shape), -1, -2));
    return c.flag("bias_term", true) ? y + flatten(c.blob(1)) : y;
}

Outputs gemm(LayerCtx c) {
    const bool constantB = c.flag("constB") || c.inputCount() == 1;
    const Term whole = product(c, c.input(0), constantB ? c.blob(0) : c.input(1));
    const Term y = affine(mergeAxes(whole, 0, whole.rank() - 1), c.real("alpha", 1), 0);
    if (!c.flag("have_bias")) return y;
    const bool constantC = c.inputCount() == (constantB ? 1 : 2);
    return scaledSum(c, y, c.operand((constantC ? c.operandCount() : c.inputCount()) - 1));
}

Outputs matMul(LayerCtx c) {
    const Term y = affine(product(c, c.input(0), c.operand(1)), c.real("alpha", 1), 0);
    return c.operandCount() > 2 ? scaledSum(c, y, c.operand(2)) : y;
}

Outputs contract(LayerCtx c) {
    Terms operands = c.inputs();
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const Shape declared = c.integers(fmt::format("inputShapes{}", i));
        if (declared.size() == 1) operands[i] = flatten(operands[i]);
    }
    return einsum(c.texts("equation").at(0), operands);
}

/// Self-attention, with the product that makes its queries, keys and values.
Outputs attention(LayerCtx c) {
    if (c.flag("do_rotary")) fail("rotary positions are not supported");
    const Term all = matmul(c.node().input(0, 3, 3), c.operand(1)) + flatten(c.operand(2));
    const std::int64_t heads = std::max<std::int64_t>(c.integer("num_heads", 1), 1);
    const std::int64_t width = c.integer("qkv_hidden_sizes", 0);
    const auto byHeads = [&](std::int64_t first, std::int64_t count) {
        return swapAxes(splitAxis(slice(all, 2, first, count), 2, {heads, count / heads}), 1, 2);
    };
    const Term queries = byHeads(0, width);
    const double divisor = c.real("scale", std::sqrt(static_cast<double>(queries.extent(3))));
    const Term scores = matmul(queries, swapAxes(byHeads(width, width), 2, 3)) * (1 / divisor);
    return swapAxes(matmul(softmax(scores, {3}), byHeads(2 * width, all.extent(2) - 2 * width)), 1, 2);
}

constexpr LayerType kTypes[] = {
    {"Attention", attention}, {"Einsum", contract}, {"Gemm", gemm}, {"InnerProduct", innerProduct}, {"MatMul", matMul},
};

}  // namespace

LayerFamily productLayers() { return {"Products", kTypes}; }

}  // namespace cv::dnn_cuda
