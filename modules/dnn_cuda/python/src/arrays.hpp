#pragma once

#include <nanobind/ndarray.h>

#include "bindings.hpp"
#include "graph/tensor.hpp"

namespace cv::dnn_cuda::python {

/// Anything that speaks DLPack or has a buffer. It keeps the memory alive.
using Array = nb::ndarray<nb::ro>;

[[nodiscard]] DataType typeOf(const Array& array);
[[nodiscard]] Shape shapeOf(const Array& array);
/// Whether the axes from `first` on have no gaps, and are in row-major order.
[[nodiscard]] bool isContiguous(const Array& array, std::size_t first = 0);

/// It shares the elements of a contiguous host tensor. NumPy has no bfloat16, so that becomes float32.
[[nodiscard]] nb::object toNumpy(const Tensor& tensor);

}  // namespace cv::dnn_cuda::python
