#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda::tool {

void listOperators() {
    fmt::print(
        "# Operators\n\nAll of these run on the GPU, in every version from operator set 7 on. "
        "[ONNX models](onnx.md) has the limits that they share.\n"
        "`dnn-cuda operators` writes this page from the table in `src/ops`.\n\n| Family | Operators |\n|---|---|\n");
    std::string limits;
    for (const OperatorFamily& family : operatorFamilies()) {
        std::vector<std::string_view> names;
        for (const Operator& row : family.operators) {
            names.push_back(row.name);
            if (!row.limits.empty()) limits += fmt::format("| {} | {} |\n", row.name, row.limits);
        }
        fmt::print("| {} | {} |\n", family.title, fmt::join(names, ", "));
    }
    fmt::print("\n## Forms that are refused\n\n| Operator | Refuses |\n|---|---|\n{}", limits);
}

}  // namespace cv::dnn_cuda::tool
