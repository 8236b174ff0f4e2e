#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <cuda_runtime_api.h>

// Two H100s that compute nothing, for a machine that has none. Preloaded, it stands in for the CUDA runtime and NVRTC,
// so that all of the host's side of the GPU path runs. It aborts where a real GPU would corrupt memory or refuse: on a
// kernel that is given freed memory, or the memory or stream of another device.
namespace cv::dnn_cuda::simulator {

inline constexpr int kDevices = 2;

[[nodiscard]] int& currentDevice();

void require(bool condition, const char* fault);

/// Each word that was ever an address on a device must be in live memory of this one.
void requireLive(std::span<const std::uint64_t> words, int device);

template <class T>
cudaError_t answer(T* place, std::type_identity_t<T> value) {
    *place = std::move(value);
    return cudaSuccess;
}

template <class T>
cudaError_t destroy(T* object) {
    delete object;
    return cudaSuccess;
}

struct Stream {
    int device = currentDevice();
};

/// The default streams belong to the current device.
[[nodiscard]] int deviceOf(const void* stream);

}  // namespace cv::dnn_cuda::simulator
