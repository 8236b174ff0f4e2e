#pragma once

#include "bindings.hpp"
#include "opencv2/dnn_cuda/interface.hpp"
#include "opencv2/dnn_cuda/options.hpp"

namespace cv::dnn_cuda::python {

/// Both read a dnn_cuda.Options.
[[nodiscard]] Options optionsOf(nb::handle options);
[[nodiscard]] Interface interfaceOf(nb::handle options);

[[nodiscard]] PixelFormat pixelFormatNamed(std::string_view name);

}  // namespace cv::dnn_cuda::python
