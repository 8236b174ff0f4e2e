// Devices, streams and events. All work is done by the time that it is enqueued.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include <cuda_runtime_api.h>

#include "simulator.hpp"

namespace cv::dnn_cuda::simulator {

int& currentDevice() {
    thread_local int device = 0;
    return device;
}

void require(bool condition, const char* fault) {
    if (condition) return;
    static_cast<void>(std::fprintf(stderr, "simulated GPU: %s\n", fault));
    std::abort();
}

int deviceOf(const void* stream) {
    const bool isDefault = stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread;
    return isDefault ? currentDevice() : static_cast<const Stream*>(stream)->device;
}

}  // namespace cv::dnn_cuda::simulator

using namespace cv::dnn_cuda::simulator;

struct CUstream_st : Stream {};
struct CUevent_st : Stream {};

namespace {

constexpr int kMultiprocessors = 132;
constexpr int kSharedBytes = 227 << 10;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, kDevices); }
cudaError_t cudaGetDevice(int* device) { return answer(device, currentDevice()); }
cudaError_t cudaSetDevice(int device) {
    return device < kDevices ? answer(&currentDevice(), device) : cudaErrorInvalidDevice;
}
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
    *properties = {.major = 9, .multiProcessorCount = kMultiprocessors, .sharedMemPerBlockOptin = kSharedBytes};
    std::string_view("a simulated GPU").copy(properties->name, sizeof properties->name);
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
    return answer(value, attribute == cudaDevAttrMultiProcessorCount ? kMultiprocessors : kSharedBytes);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void*, const cudaLaunchConfig_t* config) {
    return answer(clusters, kMultiprocessors / static_cast<int>(config->gridDim.x));
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) {
    return answer(stream, new CUstream_st);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return destroy(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
    return answer(status, cudaStreamCaptureStatusNone);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return answer(event, new CUevent_st); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return destroy(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    require(event->device == deviceOf(stream), "an event is recorded on another device's stream");
    return cudaSuccess;
}

// So short that the tuner asks no library.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) { return answer(milliseconds, 0.001F); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
