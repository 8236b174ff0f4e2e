#pragma once

#include "graph/algebra.hpp"

// The one spelling of quantised values, which passes/multiply_integers.cpp looks for. Parameters broadcast.
namespace cv::dnn_cuda {

[[nodiscard]] inline bool isByte(DataType type) { return type == DataType::Int8 || type == DataType::UInt8; }

/// Rounds floats that count steps, adds the zero point and saturates.
Term quantize(const Term& steps, const Term& zeroPoint, DataType type);

/// The steps from the zero point, as Float or Int32.
Term centred(const Term& integers, const Term& zeroPoint, DataType type);

/// As floats, on the 8-bit steps that cover the range.
Term roundedToSteps(const Term& x, double lowest, double highest);

}  // namespace cv::dnn_cuda
