#pragma once

#include "support/layer_cases.hpp"

namespace cv::dnn_cuda::test {

/// Each has one product of integers. Their steps are powers of two, so that every way to compute them is exact.
std::vector<LayerCase> quantizedCases();

}  // namespace cv::dnn_cuda::test
