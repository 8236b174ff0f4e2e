#pragma once

#include "plan/product_tiling.hpp"

namespace cv::dnn_cuda {

/// A rough estimate, by which the tuner's short list is drawn up.
[[nodiscard]] double estimateNanoseconds(const ProductTiling& tiling, const ProductShape& shape,
                                         const Machine& machine);

}  // namespace cv::dnn_cuda
