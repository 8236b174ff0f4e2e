#include "ops/linear.hpp"

#include "ops/operator_table.hpp"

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

constexpr Operator kOperators[] = {
    {"Gemm", gemm},
    {"MatMul", [](Ctx c) -> Outputs { return generalMatmul(c.input(0), c.input(1)); }},
};

}  // namespace

OperatorFamily linearOperators() { return {"Linear algebra", kOperators}; }

}  // namespace cv::dnn_cuda
