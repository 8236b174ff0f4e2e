#pragma once

#include "graph/algebra.hpp"

namespace cv::dnn_cuda {

/// NumPy's matmul: a vector on either side is a matrix for the product, and a vector again after it.
Term generalMatmul(const Term& a, const Term& b);

}  // namespace cv::dnn_cuda
