#include "opencv2/dnn_cuda/engine.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "options.hpp"

namespace cv::dnn_cuda::python {
namespace {

using Path = std::filesystem::path;
using Released = nb::call_guard<nb::gil_scoped_release>;

std::span<const std::byte> viewOf(const nb::bytes& bytes) {
    return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

template <class Build>
Engine build(nb::handle given, const Build& make) {
    const Options options = optionsOf(given);
    const Interface interface = interfaceOf(given);
    const nb::gil_scoped_release released;
    return make(options, interface);
}

nb::tuple tupleOf(const Shape& shape) { return nb::tuple(nb::cast(shape)); }

nb::list bindingsOf(const Engine& engine) {
    nb::list rows;
    for (const BindingInfo& info : engine.bindings()) {
        rows.append(nb::make_tuple(info.name, info.direction == Direction::Input, nameOf(info.type),
                                   tupleOf(info.shape), tupleOf(info.profile.min), tupleOf(info.profile.opt),
                                   tupleOf(info.profile.max), info.takesFrames));
    }
    return rows;
}

}  // namespace

nb::tuple fieldsOf(const Report& report) {
    nb::list kernels;
    for (const auto& [node, kernel] : report.kernels) kernels.append(nb::make_tuple(node, kernel));
    return nb::make_tuple(report.device, report.deviceName, nameOf(report.precision), kernels, report.cpuNodes,
                          report.weightBytes, report.activationBytes);
}

void bindEngine(const nb::module_& module) {
    nb::class_<Engine>(module, "Engine")
        .def_static("from_file",
                    [](const Path& model, nb::handle options) {
                        return build(options, [&](const auto&... how) { return Engine::fromFile(model, how...); });
                    })
        .def_static("from_bytes",
                    [](const nb::bytes& model, nb::handle options) {
                        return build(options, [bytes = viewOf(model)](const auto&... how) {
                            return Engine::fromBytes(bytes, how...);
                        });
                    })
        .def_static("load_or_build",
                    [](const Path& file, const Path& model, nb::handle options) {
                        return build(options,
                                     [&](const auto&... how) { return Engine::loadOrBuild(file, model, how...); });
                    })
        .def_static("load", &Engine::load, Released())
        .def_static("deserialize",
                    [](const nb::bytes& content) {
                        const std::span<const std::byte> bytes = viewOf(content);
                        const nb::gil_scoped_release released;
                        return Engine::deserialize(bytes);
                    })
        .def("save", &Engine::save, Released())
        .def("serialize",
             [](const Engine& engine) {
                 const std::vector<std::byte> content = withoutGil([&] { return engine.serialize(); });
                 return nb::bytes(content.data(), content.size());
             })
        .def("bindings", bindingsOf)
        .def("supports", &Engine::supports, Released())
        .def("output_shapes", &Engine::outputShapes, Released())
        .def("report", [](const Engine& engine) { return fieldsOf(engine.report()); });
}

}  // namespace cv::dnn_cuda::python
