#include "engine/engine_state.hpp"
#include "net/net_state.hpp"
#include "opencv2/dnn_cuda.hpp"

namespace cv::dnn_cuda {
namespace {

/// The reverse of withOpenCvErrors, so that users of this API have one kind to catch.
template <class Action>
decltype(auto) withOwnErrors(const Action& action) {
    try {
        return action();
    } catch (const Exception& error) {
        throw Error(error.err);
    }
}

}  // namespace

Engine makeEngine(dnn::Net& net, const Options& options, const Interface& interface) {
    return withOwnErrors([&] {
        return Engine(std::make_shared<EngineState>(
            Blueprint{NetState::of(net).modelForEngine(net, options), options, interface}));
    });
}

void setOptions(dnn::Net& net, const Options& options) {
    withOwnErrors([&] {
        NetState::of(net).setOptions(options);
        net.setPreferableBackend(dnn::DNN_BACKEND_CUDA);
        net.setPreferableTarget(usesHalf(options.precision) ? dnn::DNN_TARGET_CUDA_FP16 : dnn::DNN_TARGET_CUDA);
    });
}

Report report(const dnn::Net& net) {
    return withOwnErrors([&] { return NetState::of(net).report(net); });
}

Binding bindingOf(std::string name, const Mat& mat) {
    if (!mat.isContinuous() && !mat.empty()) fail("the Mat for '{}' is not continuous", name);
    const Tensor view = viewOf(mat);
    return {std::move(name), mat.data, view.type, view.shape()};
}

Frame frameOf(InputArray image, std::optional<PixelFormat> format) {
    const bool isGpuMat = image.kind() == _InputArray::CUDA_GPU_MAT;
    if (!isGpuMat && !image.isMat()) fail("a frame is made from a Mat or a GpuMat");
    const Mat mat = isGpuMat ? headerOf(*static_cast<const cuda::GpuMat*>(image.getObj())) : image.getMat();
    if (mat.empty() || mat.dims != 2) fail("the picture is empty, or has more than two axes");
    Frame frame{mat.data, mat.cols, mat.rows, mat.step[0],
                format.value_or(mat.channels() == 1 ? PixelFormat::Grey : PixelFormat::Bgr)};
    const int type = frame.format == PixelFormat::Bgr || frame.format == PixelFormat::Rgb ? CV_8UC3 : CV_8UC1;
    if (mat.type() != type) fail("the picture is {}, but must be {}", typeToString(mat.type()), typeToString(type));
    if (frame.format != PixelFormat::Nv12) return frame;
    if (mat.rows % 3 != 0) fail("an NV12 picture has a multiple of 3 rows, not {}", mat.rows);
    frame.height = mat.rows / 3 * 2;
    return frame;
}

}  // namespace cv::dnn_cuda
