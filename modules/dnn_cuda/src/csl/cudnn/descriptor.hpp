#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "csl/shared_library.hpp"
#include "opencv2/dnn_cuda/csl/cudnn.hpp"

#define DNN_CUDA_CUDNN(name) DNN_CUDA_IMPORT(::cv::dnn_cuda::csl::cudnn::library(), name)

namespace cv::dnn_cuda::csl::cudnn {

const SharedLibrary& library();

/// An object of cuDNN's graph API. Copies share it, and it keeps alive the descriptors that it refers to.
class [[gnu::visibility("hidden")]] Descriptor {
public:
    explicit Descriptor(cudnnBackendDescriptorType_t type);

    [[nodiscard]] cudnnBackendDescriptor_t get() const noexcept { return handle_.get(); }

    template <class T>
    Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, const T& value) {
        return setArray(name, type, 1, static_cast<const void*>(&value));
    }
    Descriptor& setArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::size_t count,
                         const void* values);
    Descriptor& set(cudnnBackendAttributeName_t name, std::span<const std::int64_t> values);
    Descriptor& set(cudnnBackendAttributeName_t name, const Descriptor& other);

    Descriptor& finalize();
    /// False if cuDNN does not support what was described.
    [[nodiscard]] bool tryFinalize();

    /// Up to `limit` values of an attribute.
    template <class T>
    [[nodiscard]] std::vector<T> values(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                        std::size_t limit) const {
        std::vector<T> result(limit);
        result.resize(read(name, type, limit, result.data()));
        return result;
    }
    [[nodiscard]] std::vector<Descriptor> children(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                                   std::size_t limit) const;

private:
    std::size_t read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::size_t limit,
                     void* values) const;

    std::vector<std::shared_ptr<const Descriptor>> referents_;
    std::shared_ptr<void> handle_;
};

}  // namespace cv::dnn_cuda::csl::cudnn
