#include "opencv2/dnn_cuda/context.hpp"

#include <mutex>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "options.hpp"
#include "runtime/gpu_memory.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::python {
namespace {

Frame frameOf(const Array& picture, std::optional<PixelFormat> given) {
    const Shape shape = shapeOf(picture);
    const std::int64_t channels = shape.size() == 2 ? 1 : shape.size() == 3 ? shape[2] : 0;
    const PixelFormat format = given.value_or(channels == 1 ? PixelFormat::Grey : PixelFormat::Bgr);
    const bool hasColors = format == PixelFormat::Bgr || format == PixelFormat::Rgb;
    if (typeOf(picture) != DataType::UInt8 || channels != (hasColors ? 3 : 1))
        fail("a frame is uint8 [rows, columns{}], not {} {}", hasColors ? ", 3" : "", nameOf(typeOf(picture)),
             toString(shape));
    if (!isContiguous(picture, 1) || (shape[0] > 1 && picture.stride(0) < shape[1] * channels))
        fail("the pixels of a frame are not in order; make it contiguous");
    if (format == PixelFormat::Nv12 && shape[0] % 3 != 0)
        fail("an NV12 frame has a multiple of 3 rows, not {}", shape[0]);
    return {picture.data(), narrow<int>(shape[1]),
            narrow<int>(format == PixelFormat::Nv12 ? shape[0] / 3 * 2 : shape[0]),
            shape[0] > 1 ? static_cast<std::size_t>(picture.stride(0)) : 0, format};
}

/// The bindings of one run, and what keeps their memory alive.
class Bindings {
public:
    explicit Bindings(const Engine& engine) : engine_(engine) {}

    /// A frame input has a list of arrays.
    void add(const std::string& name, nb::handle value, Direction direction, std::optional<PixelFormat> format) {
        const BindingInfo& info = engine_.binding(name);
        if (info.direction != direction)
            fail("'{}' is no {}", info.name, direction == Direction::Input ? "input" : "output");
        withContext([&] { return fmt::format("the binding '{}'", info.name); },
                    [&] { info.takesFrames ? addFrames(name, value, format) : addTensor(name, value, direction); });
    }

    std::vector<Binding> list;

private:
    template <class Wanted>
    const Array& hold(nb::handle value, std::string_view kind) {
        Wanted array;
        if (!nb::try_cast(value, array, false)) fail("it is no {}", kind);
        return held_.emplace_back(array);
    }

    void addFrames(const std::string& name, nb::handle pictures, std::optional<PixelFormat> format) {
        std::vector<Frame> frames;
        for (const nb::handle picture : pictures) frames.push_back(frameOf(hold<Array>(picture, "array"), format));
        list.emplace_back(name, std::move(frames));
    }

    void addTensor(const std::string& name, nb::handle value, Direction direction) {
        const Array& array =
            direction == Direction::Input ? hold<Array>(value, "array") : hold<nb::ndarray<>>(value, "writable array");
        if (!isContiguous(array)) fail("it is not contiguous");
        list.emplace_back(name, array.data(), typeOf(array), shapeOf(array));
    }

    const Engine& engine_;
    std::vector<Array> held_;
};

/// A Context that threads take turns with, and that makes the outputs which it is not given.
class SharedContext {
public:
    explicit SharedContext(const Engine& engine)
        : engine_(engine), context_(engine), isGpu_(engine.report().device >= 0) {}

    /// With `allocate`, outputs are made by that, as (object, address); else they are NumPy's.
    nb::dict run(const nb::dict& inputs, const nb::dict& outputs, std::optional<std::string_view> pixelFormat,
                 std::optional<std::uintptr_t> stream, nb::handle allocate, bool waits) {
        Bindings bindings(engine_);
        const auto format = pixelFormat ? std::optional(pixelFormatNamed(*pixelFormat)) : std::nullopt;
        for (const auto [name, value] : inputs) bindings.add(nb::str(name).c_str(), value, Direction::Input, format);
        for (const auto [name, value] : outputs) bindings.add(nb::str(name).c_str(), value, Direction::Output, format);

        std::vector<Result> results;
        results.reserve(engine_.bindings().size());
        for (const BindingInfo& info : engine_.bindings()) {
            if (info.direction == Direction::Input) continue;
            Result& result = results.emplace_back(Result{info.name});
            if (outputs.contains(info.name.c_str())) continue;
            bindings.list.emplace_back(info.name, [&, this](DataType type, const Shape& shape) {
                return allocate.is_none() ? allocateOnHost(result, type, shape)
                                          : allocateBy(allocate, result, type, shape);
            });
        }
        withoutGil([&] { launch(bindings.list, stream, waits, results); });

        nb::dict named;
        for (const Result& result : results) {
            named[result.name.c_str()] = result.onHost ? toNumpy(*result.onHost)
                                         : result.made ? result.made
                                                       : nb::tuple(nb::cast(result.shape));
        }
        return named;
    }

    bool takeOverflow() {
        const std::scoped_lock lock(mutex_);
        return context_.takeOverflow();
    }

private:
    struct Result {
        const std::string& name;
        Shape shape;
        std::optional<Tensor> onHost;
        nb::object made;
    };

    /// Small results come through the queue's mailbox anyway. The others save a copy in pinned memory.
    void* allocateOnHost(Result& result, DataType type, const Shape& shape) {
        if (isGpu_ && elementCount(shape) * sizeOf(type) > GpuMemory::kMailboxBytes)
            result.onHost = pinned_.allocate(type, shape);
        if (!result.onHost) result.onHost = Tensor::zeros(type, shape);
        return result.onHost->storage.get();
    }

    static void* allocateBy(nb::handle allocate, Result& result, DataType type, const Shape& shape) {
        const nb::gil_scoped_acquire acquired;
        const nb::object made = allocate(nameOf(type), shape);
        result.made = made[0];
        return PyLong_AsVoidPtr(made[1].ptr());
    }

    void launch(const std::vector<Binding>& bindings, std::optional<std::uintptr_t> stream, bool waits,
                std::vector<Result>& results) {
        const std::scoped_lock lock(mutex_);
        stream ? context_.enqueue(bindings, csl::StreamView(std::bit_cast<cudaStream_t>(*stream)))
               : context_.run(bindings);
        const bool mustAsk = waits && (stream || usesHalf(engine_.options().precision));
        if (mustAsk && context_.takeOverflow())
            fail("a value was inf or NaN, or exceeded the range of FP16; use precision=\"fp32\"");
        for (Result& result : results) result.shape = context_.shapeOf(result.name);
    }

    Engine engine_;
    std::mutex mutex_;  ///< never taken with the GIL, which an allocator needs
    PinnedPool pinned_;
    Context context_;
    bool isGpu_;
};

}  // namespace

void bindContext(const nb::module_& module) {
    using Released = nb::call_guard<nb::gil_scoped_release>;
    nb::class_<SharedContext>(module, "Context")
        .def(nb::init<const Engine&>(), Released())
        .def("run", &SharedContext::run, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
             nb::arg())
        .def("take_overflow", &SharedContext::takeOverflow, Released());
}

}  // namespace cv::dnn_cuda::python
