#pragma once

#include <string_view>
#include <vector>

#include "graph/budget.hpp"
#include "graph/layout.hpp"

namespace cv::dnn_cuda {

/// The attributes of Resize, with ONNX's spellings.
struct ResamplingMode {
    std::string_view filter;
    std::string_view coordinates;
    std::string_view rounding;
    double cubicCoefficient = -0.75;
    bool antialias = false;
    bool excludeOutside = false;
};

struct ResampledAxis {
    std::int64_t input = 0;
    std::int64_t output = 0;
    double length = 0;  ///< the input times the scale, which `output` rounds
    double cropStart = 0;
    double cropEnd = 1;
};

/// Each output of an axis as a weighted sum of `taps` inputs.
struct ResamplingTable {
    ResamplingTable(const ResamplingMode& mode, const ResampledAxis& axis, Budget& budget);

    /// Whether each output is the input of the same index.
    [[nodiscard]] bool isIdentity(std::int64_t input) const;

    std::int64_t taps = 1;
    Ints indices;                 ///< (output, taps)
    std::vector<double> weights;  ///< (output, taps)
    Ints inside;                  ///< (output): 0 where a crop reaches beyond the input
};

}  // namespace cv::dnn_cuda
