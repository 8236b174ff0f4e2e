#include "options.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "graph/data_type.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::python {
namespace {

using Names = std::initializer_list<std::string_view>;

template <class T>
T field(nb::handle object, const char* name) {
    const nb::object value = object.attr(name);
    T converted{};
    if (!nb::try_cast(value, converted)) fail("the option '{}' can't be {}", name, nb::repr(value).c_str());
    return converted;
}

/// None leaves it as it is.
template <class T>
void read(nb::handle object, const char* name, T& value) {
    if (!object.attr(name).is_none()) value = field<T>(object, name);
}

/// `names` are in the order of the enumerators.
template <class Enum>
Enum choice(nb::handle object, const char* name, Names names) {
    return static_cast<Enum>(parseChoice(name, field<std::string>(object, name), names));
}

std::vector<double> numbers(nb::handle object, const char* name) {
    return PySequence_Check(object.attr(name).ptr()) != 0 ? field<std::vector<double>>(object, name)
                                                          : std::vector{field<double>(object, name)};
}

Normalization normalizationOf(nb::handle object) { return {numbers(object, "scale"), numbers(object, "mean")}; }

ShapeRange rangeOf(nb::handle range) {
    if (Shape shape; nb::try_cast(range, shape)) return ShapeRange::only(shape);
    std::vector<Shape> shapes;
    if (!nb::try_cast(range, shapes) || shapes.size() < 3 || shapes.size() > 4)
        fail("{} is no shape, nor (min, opt, max) or (min, opt, max, step)", nb::repr(range).c_str());
    shapes.resize(4);
    return {shapes[0], shapes[1], shapes[2], shapes[3]};
}

Format formatOf(nb::handle format) {
    Format read{.normalization = normalizationOf(format)};
    if (!format.attr("dtype").is_none()) read.type = typeNamed(field<std::string>(format, "dtype"));
    if (!format.attr("channels").is_none()) read.channels = choice<Channels>(format, "channels", {"first", "last"});
    return read;
}

}  // namespace

Options optionsOf(nb::handle options) {
    Options made{.precision = choice<Precision>(options, "precision", {"fp32", "fp16", "int8", "tf32"}),
                 .tuning = choice<Tuning>(options, "tuning", {"off", "normal", "thorough"})};
    if (!options.attr("calibration").is_none())
        made.calibration = Calibration::load(field<std::filesystem::path>(options, "calibration"));
    read(options, "device", made.device);
    read(options, "strict", made.strict);
    read(options, "workspace_limit", made.workspaceLimit);
    read(options, "memory_limit", made.memoryLimit);
    read(options, "loop_limit", made.loopLimit);
    for (const auto [name, range] : nb::dict(options.attr("shapes")))
        made.shapes[nb::str(name).c_str()] = rangeOf(range);
    return made;
}

Interface interfaceOf(nb::handle options) {
    Interface made{choice<Channels>(options, "model_channels", {"first", "last"})};
    read(options, "outputs", made.outputs);
    for (const auto [name, format] : nb::dict(options.attr("formats")))
        made.formats[nb::str(name).c_str()] = formatOf(format);
    if (const nb::object frames = options.attr("frames"); !frames.is_none()) {
        made.frames = {field<std::string>(frames, "input"),
                       choice<Fit>(frames, "fit", {"stretch", "crop", "letterbox"}), field<bool>(frames, "swap_rb"),
                       normalizationOf(frames), field<std::array<double, 3>>(frames, "border")};
    }
    if (const nb::object boxes = options.attr("boxes"); !boxes.is_none()) {
        made.boxes = {choice<BoxLayout>(boxes, "layout", {"yolov8", "yolov5", "darknet"}),
                      field<float>(boxes, "score_threshold"),
                      field<float>(boxes, "nms_threshold"),
                      field<int>(boxes, "top_k"),
                      field<int>(boxes, "max_boxes"),
                      field<int>(boxes, "classes"),
                      field<std::vector<std::string>>(boxes, "outputs")};
    }
    return made;
}

PixelFormat pixelFormatNamed(std::string_view name) {
    return static_cast<PixelFormat>(parseChoice("pixel_format", name, Names{"bgr", "rgb", "grey", "nv12"}));
}

}  // namespace cv::dnn_cuda::python
