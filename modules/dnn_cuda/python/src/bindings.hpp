// The parts of dnn_cuda._native. The package's Python code is their only user; _native.pyi describes them.
#pragma once

#include <nanobind/nanobind.h>

#include "opencv2/dnn_cuda/report.hpp"

namespace cv::dnn_cuda::python {

namespace nb = nanobind;

template <class Action>
decltype(auto) withoutGil(const Action& action) {
    const nb::gil_scoped_release released;
    return action();
}

/// Those of dnn_cuda.Report.
[[nodiscard]] nb::tuple fieldsOf(const Report& report);

void bindEngine(const nb::module_& module);
void bindContext(const nb::module_& module);
void bindPrivateOpenCv(nb::module_& module);
void bindTypeHooks(nb::module_& module);

}  // namespace cv::dnn_cuda::python
