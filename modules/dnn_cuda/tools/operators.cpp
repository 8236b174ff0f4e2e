#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands.hpp"
#include "layers/layer_table.hpp"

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

    fmt::print(
        "\n## OpenCV's layers\n\nThese run on the GPU in [other Nets](nets.md). The table is in `src/layers`.\n\n"
        "| Family | Layer types |\n|---|---|\n");
    for (const LayerFamily& family : layerFamilies()) {
        std::vector<std::string_view> names(family.types.size());
        std::ranges::transform(family.types, names.begin(), &LayerType::name);
        fmt::print("| {} | {} |\n", family.title, fmt::join(names, ", "));
    }
}

}  // namespace cv::dnn_cuda::tool
