#pragma once

#include "graph/algebra.hpp"

namespace cv::dnn_cuda {

enum class Tie : std::uint8_t { First, Last };

/// The int64 index of the Minimum or Maximum along an axis, which stays with extent 1. NaN wins.
Term argExtreme(Opcode combiner, const Term& x, int axis, Tie tie);

/// The running sum or product along an axis, each element included.
Term cumulative(Opcode combiner, const Term& x, int axis);

}  // namespace cv::dnn_cuda
