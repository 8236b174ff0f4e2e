#include "ops/linear.hpp"

#include "ops/einsum.hpp"
#include "ops/operator_table.hpp"
#include "ops/reduction.hpp"

namespace cv::dnn_cuda {

Term generalMatmul(const Term& a, const Term& b) {
    Term y = matmul(a.rank() == 1 ? unsqueeze(a, 0) : a, b.rank() == 1 ? unsqueeze(b, 1) : b);
    if (a.rank() == 1) y = element(y, -2, 0);
    return b.rank() == 1 ? element(y, -1, 0) : y;
}

namespace {

Outputs gemm(Ctx c) {
    const auto factor = [&](std::size_t index, std::string_view transposed) {
        return c.flag(transposed) ? swapAxes(c.input(index, 2, 2), 0, 1) : c.input(index, 2, 2);
    };
    const auto scaled = [&](const Term& x, std::string_view name) {
        return c.real(name, 1) == 1 ? x : x * c.real(name, 1);
    };
    const Term y = scaled(matmul(factor(0, "transA"), factor(1, "transB")), "alpha");
    return c.hasInput(2) && c.real("beta", 1) != 0 ? y + scaled(c.input(2), "beta") : y;
}

/// Gaussian elimination with partial pivoting, unrolled: each step leaves a matrix that is smaller by one.
Outputs determinant(Ctx c) {
    constexpr std::int64_t kLargest = 512;
    Term matrix = widen(c.input(0, 2));
    if (matrix.extent(-1) != matrix.extent(-2) || matrix.extent(-1) > kLargest)
        fail("the determinant of {} is not supported", toString(matrix.shape()));
    const Shape batch = pick(matrix.shape(), axisRange(0, matrix.rank() - 2));
    const int rows = matrix.rank() - 2;
    Term product = expand(c.builder().scalar(matrix.type(), 1.0), joined(batch, {1, 1}));
    for (std::int64_t rest = matrix.extent(-1) - 1; rest >= 0; --rest) {
        const Term best = argExtreme(Opcode::Maximum, abs(slice(matrix, -1, 0, 1)), rows, Tie::First);
        const Term pivotRow = takeAlong(matrix, {rows}, {best});
        const Term pivot = slice(pivotRow, -1, 0, 1);
        product = product * select(equal(best, 0), pivot, -pivot);
        const Term others =
            slice(select(equal(positions(matrix, rows), best), slice(matrix, rows, 0, 1), matrix), rows, 1, rest);
        matrix = slice(others, -1, 1, rest) -
                 slice(others, -1, 0, 1) / select(equal(pivot, 0), 1, pivot) * slice(pivotRow, -1, 1, rest);
    }
    return cast(reshape(product, batch), c.input(0).type());
}

constexpr Operator kOperators[] = {
    {"Det", determinant, "more than 512 rows"},
    {"Einsum", [](Ctx c) -> Outputs { return einsum(c.required<std::string>("equation"), c.inputs()); },
     "more than 64 inputs"},
    {"Gemm", gemm},
    {"MatMul", [](Ctx c) -> Outputs { return generalMatmul(c.input(0), c.input(1)); }},
};

}  // namespace

OperatorFamily linearOperators() { return {"Linear algebra", kOperators}; }

}  // namespace cv::dnn_cuda
