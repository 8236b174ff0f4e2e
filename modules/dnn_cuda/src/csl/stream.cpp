#include "opencv2/dnn_cuda/csl/stream.hpp"

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "opencv2/dnn_cuda/csl/event.hpp"
#include "opencv2/dnn_cuda/csl/older_cuda.hpp"

namespace cv::dnn_cuda::csl {
namespace {

cudaStream_t createStream(const StreamOptions& options) {
    const DeviceScope scope(options.device < 0 ? currentDevice() : options.device);
    const unsigned flags = options.order == StreamOrder::Independent ? cudaStreamNonBlocking : cudaStreamDefault;
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, flags, options.priority));
    return stream;
}

}  // namespace

int StreamView::device() const {
    int device = 0;
    check(cudaStreamGetDevice(stream_, &device));
    return device;
}

int StreamView::priority() const {
    int priority = 0;
    check(cudaStreamGetPriority(stream_, &priority));
    return priority;
}

unsigned StreamView::flags() const {
    unsigned flags = 0;
    check(cudaStreamGetFlags(stream_, &flags));
    return flags;
}

bool StreamView::isCapturing() const {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(stream_, &status));
    return status != cudaStreamCaptureStatusNone;
}

bool StreamView::idle() const {
    const cudaError_t status = cudaStreamQuery(stream_);
    if (status != cudaErrorNotReady) check(status);
    return status == cudaSuccess;
}

void StreamView::synchronize() const { check(cudaStreamSynchronize(stream_)); }

void StreamView::wait(const Event& event) const { check(cudaStreamWaitEvent(stream_, event.get())); }

void StreamView::enqueueCallback(std::function<void()> callback) const {
    using Callback = std::function<void()>;
    auto owned = std::make_unique<Callback>(std::move(callback));
    const auto runOnce = [](void* data) { (*std::unique_ptr<Callback>(static_cast<Callback*>(data)))(); };
    check(cudaLaunchHostFunc(stream_, runOnce, owned.get()));
    std::ignore = owned.release();
}

Stream::Stream(const StreamOptions& options) : StreamView(createStream(options)), owner_(get()) {}

}  // namespace cv::dnn_cuda::csl
