// The OpenCV inside this module comes with its own Python bindings. These add what they lack.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <opencv2/core/utils/logger.hpp>

#include "arrays.hpp"
#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "opencv2/dnn_cuda.hpp"
#include "options.hpp"

// Of those bindings.
extern "C" PyObject* PyInit_cv2();  // NOLINT(readability-identifier-naming)
extern PyObject* opencv_error;      // NOLINT(readability-identifier-naming)
void pyRaiseCVException(const cv::Exception& error);

namespace cv::dnn_cuda::python {
namespace {

nb::handle privateOpenCv() {
    static PyObject* const kModule = [] {
        PyObject* module = PyInit_cv2();
        if (module == nullptr) throw nb::python_error();
        utils::logging::setLogLevel(utils::logging::LOG_LEVEL_SILENT);  // the user's OpenCV says the same
        return module;
    }();
    return kModule;
}

dnn::Net& netIn(nb::handle object) {
    struct Instance {
        PyObject head;
        dnn::Net net;
    };
    static const nb::handle kType = nb::object(privateOpenCv().attr("dnn_Net")).release();
    if (!object.type().is(kType)) throw nb::type_error("it is no Net of the private OpenCV");
    return reinterpret_cast<Instance*>(object.ptr())->net;
}

/// Unlike the bindings' own, it copies no result. None if the Net falls back to the CPU.
nb::object forward(nb::handle object, const std::vector<std::string>& names, bool allPorts, int major) {
    dnn::Net& net = netIn(object);
    const auto results = withoutGil([&] {
        return withOpenCvErrors([&] -> std::optional<std::vector<std::vector<Tensor>>> {
            NetState& state = NetState::of(net);
            if (!state.prepareForward(net)) return std::nullopt;
            return state.forwardToTensors(net, names, allPorts ? NetState::Ports::All : NetState::Ports::First);
        });
    });
    if (!results) return nb::none();
    nb::list layers;
    for (const std::vector<Tensor>& ofLayer : *results) {
        nb::list arrays;
        for (const Tensor& result : ofLayer) arrays.append(toNumpy(asInVersion(major, result)));
        layers.append(arrays);
    }
    return layers;
}

/// The arguments of setInput for each.
nb::list inputsOf(nb::handle net) {
    nb::list inputs;
    for (const auto& [name, blob] : NetState::of(netIn(net)).inputs()) {
        const Scalar& mean = blob.mean;
        inputs.append(nb::make_tuple(toNumpy(viewOf(blob.mat.clone())), name, blob.scale,
                                     nb::make_tuple(mean[0], mean[1], mean[2], mean[3])));
    }
    return inputs;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Exception& error) {
        pyRaiseCVException(error);
    }
}

}  // namespace

void bindPrivateOpenCv(nb::module_& module) {
    nb::register_exception_translator(translate);
    module.attr("opencv") = privateOpenCv();
    module.def("raise_as", [](const nb::type_object& error) {
        opencv_error = error.inc_ref().ptr();
        privateOpenCv().attr("error") = error;
    });
    module.def("forward", forward);
    module.def("inputs_of", inputsOf);
    module.def("wants_cuda", [](nb::handle net) { return NetState::of(netIn(net)).wantsCuda(); });
    module.def("runs_on_cuda_alone",
               [](nb::handle net) { return NetState::of(netIn(net)).origin().cpuError() != nullptr; });
    module.def("report_of",
               [](nb::handle net) { return fieldsOf(withoutGil([&net = netIn(net)] { return report(net); })); });
    module.def("make_engine", [](nb::handle net, nb::handle given) {
        return withoutGil([&net = netIn(net), options = optionsOf(given), interface = interfaceOf(given)] {
            return makeEngine(net, options, interface);
        });
    });
}

}  // namespace cv::dnn_cuda::python
