#pragma once

#include "graph/primitive.hpp"
#include "graph/tensor.hpp"

// The host evaluator: plain code that says what each primitive means. It folds constants, and it is the reference
// that the kernels are tested against. It sums in double.
namespace cv::dnn_cuda {

using HostOperation = Operation<Tensor>;

/// Writes `operation.output`, which may have any layout.
void evaluateInto(const HostOperation& operation);

/// Returns the result, which may be a view of an input. `operation.output` is not used.
[[nodiscard]] Tensor evaluate(HostOperation operation, DataType type, const Shape& shape);

}  // namespace cv::dnn_cuda
