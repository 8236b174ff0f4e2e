#pragma once

#include <string_view>

#include "graph/builder.hpp"

namespace cv::dnn_cuda {

/// NumPy's einsum, as matrix products from left to right.
Term einsum(std::string_view equation, const Terms& operands);

}  // namespace cv::dnn_cuda
