#pragma once

#include <cstddef>
#include <type_traits>

#ifdef __CUDACC__
#define DNN_CUDA_HOST_DEVICE __host__ __device__
#else
#define DNN_CUDA_HOST_DEVICE
#endif

namespace cv::dnn_cuda::csl {

/// An address that a device can use. Host code can move it about, but not read through it.
template <class T>
class DevicePtr {
public:
    DevicePtr() = default;
    DNN_CUDA_HOST_DEVICE constexpr explicit DevicePtr(T* address) noexcept : address_(address) {}

    template <class U>
        requires std::is_same_v<const U, T>
    DNN_CUDA_HOST_DEVICE constexpr DevicePtr(DevicePtr<U> other) noexcept : address_(other.get()) {}

    [[nodiscard]] DNN_CUDA_HOST_DEVICE constexpr T* get() const noexcept { return address_; }
    DNN_CUDA_HOST_DEVICE constexpr explicit operator bool() const noexcept { return address_ != nullptr; }
    DNN_CUDA_HOST_DEVICE constexpr DevicePtr operator+(std::size_t count) const noexcept {
        return DevicePtr(address_ + count);
    }
    friend constexpr bool operator==(DevicePtr, DevicePtr) = default;

#ifdef __CUDACC__
    __device__ T& operator*() const noexcept { return *address_; }
#endif

private:
    T* address_ = nullptr;
};

/// A run of elements in device memory that someone else owns.
template <class T>
class Span {
public:
    Span() = default;
    DNN_CUDA_HOST_DEVICE constexpr Span(DevicePtr<T> data, std::size_t size) noexcept : data_(data), size_(size) {}

    template <class U>
        requires std::is_same_v<const U, T>
    DNN_CUDA_HOST_DEVICE constexpr Span(Span<U> other) noexcept : data_(other.data()), size_(other.size()) {}

    [[nodiscard]] DNN_CUDA_HOST_DEVICE constexpr DevicePtr<T> data() const noexcept { return data_; }
    [[nodiscard]] DNN_CUDA_HOST_DEVICE constexpr std::size_t size() const noexcept { return size_; }
    [[nodiscard]] DNN_CUDA_HOST_DEVICE constexpr std::size_t bytes() const noexcept { return size_ * sizeof(T); }
    [[nodiscard]] DNN_CUDA_HOST_DEVICE constexpr bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] DNN_CUDA_HOST_DEVICE constexpr Span subspan(std::size_t offset, std::size_t count) const noexcept {
        return {data_ + offset, count};
    }

#ifdef __CUDACC__
    __device__ T& operator[](std::size_t index) const noexcept { return *(data_ + index); }
#endif

private:
    DevicePtr<T> data_;
    std::size_t size_ = 0;
};

/// A read-only Span.
template <class T>
using View = Span<const T>;

}  // namespace cv::dnn_cuda::csl
