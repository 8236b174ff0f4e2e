#pragma once

#include "plan/product_tiling.hpp"

namespace cv::dnn_cuda {

/// Roughly the cycles that a product takes. It only has to rank tilings well enough for the tuner's short list.
[[nodiscard]] double estimateCycles(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine);

}  // namespace cv::dnn_cuda
