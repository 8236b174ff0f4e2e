#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "opencv2/dnn_cuda/error.hpp"
#include "support/log.hpp"
#include "support/settings.hpp"

namespace cv::dnn_cuda::python {
namespace {

void bindAll(nb::module_& module) {
    nb::set_leak_warnings(false);  // patches and pickles keep our objects to the end
    const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
    module.def("warn", warn);
    module.def("is_strict", [] { return Settings::fromEnvironment().strict; });
    module.def("why_no_gpu", [] {
        const nb::gil_scoped_release released;
        return Settings::fromEnvironment().executor == Executor::Gpu ? csl::whyNoDevice() : std::nullopt;
    });
    bindEngine(module);
    bindContext(module);
    bindPrivateOpenCv(module);
    bindTypeHooks(module);
}

}  // namespace
}  // namespace cv::dnn_cuda::python

NB_MODULE(_native, module) { cv::dnn_cuda::python::bindAll(module); }  // NOLINT: the names are Python's
