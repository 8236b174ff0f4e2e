#include "opencv2/dnn_cuda/csl/device.hpp"

#include <fmt/core.h>

#include "opencv2/dnn_cuda/csl/check.hpp"

namespace cv::dnn_cuda::csl {

DeviceInfo describeDevice(int device) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device));
    return {.name = properties.name,
            .architecture = 10 * properties.major + properties.minor,
            .multiprocessors = properties.multiProcessorCount,
            .sharedBytesPerBlock = properties.sharedMemPerBlockOptin};
}

int currentDevice() {
    int device = 0;
    check(cudaGetDevice(&device));
    return device;
}

std::size_t freeMemory() {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return free;
}

std::optional<std::string> whyNoDevice(int device) {
    int driver = 0;
    if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return "no NVIDIA driver is installed";
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        return cudaGetErrorString(status);
    }
    if (device >= count) return fmt::format("GPU {} was asked for, but the last is GPU {}", device, count - 1);
    const DeviceInfo info = describeDevice(device < 0 ? currentDevice() : device);
    if (info.architecture >= kOldestArchitecture) return std::nullopt;
    return fmt::format("{} is sm_{}, and sm_{} is the oldest supported", info.name, info.architecture,
                       kOldestArchitecture);
}

DeviceScope::DeviceScope(int device) {
    const int current = currentDevice();
    if (current != device) {
        check(cudaSetDevice(device));
        previous_ = current;
    }
    exemption_.emplace();
}

DeviceScope::~DeviceScope() {
    if (previous_) static_cast<void>(cudaSetDevice(*previous_));
}

}  // namespace cv::dnn_cuda::csl
