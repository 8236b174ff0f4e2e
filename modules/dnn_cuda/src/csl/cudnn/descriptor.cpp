#include "csl/cudnn/descriptor.hpp"

#include <algorithm>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda::csl {

void check(cudnnStatus_t status, std::source_location where) {
    if (status == CUDNN_STATUS_SUCCESS) return;
    throw CudaError("cuDNN", status, DNN_CUDA_CUDNN(cudnnGetErrorString)(status), where);
}

namespace cudnn {

const SharedLibrary& library() {
    static const auto* const loaded = new SharedLibrary(fmt::format("libcudnn.so.{}", CUDNN_MAJOR));
    return *loaded;
}

Handle::Handle() {
    cudnnHandle_t handle = nullptr;
    check(DNN_CUDA_CUDNN(cudnnCreate)(&handle));
    handle_.reset(handle, DNN_CUDA_CUDNN(cudnnDestroy));
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t handle = nullptr;
    check(DNN_CUDA_CUDNN(cudnnBackendCreateDescriptor)(type, &handle));
    handle_.reset(handle, DNN_CUDA_CUDNN(cudnnBackendDestroyDescriptor));
}

Descriptor& Descriptor::setArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::size_t count,
                                 const void* values) {
    check(DNN_CUDA_CUDNN(cudnnBackendSetAttribute)(get(), name, type, narrow<std::int64_t>(count), values));
    return *this;
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, std::span<const std::int64_t> values) {
    return setArray(name, CUDNN_TYPE_INT64, values.size(), values.data());
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, const Descriptor& other) {
    referents_.push_back(std::make_shared<const Descriptor>(other));
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.get());
}

Descriptor& Descriptor::finalize() {
    check(DNN_CUDA_CUDNN(cudnnBackendFinalize)(get()));
    return *this;
}

bool Descriptor::tryFinalize() {
    const cudnnStatus_t status = DNN_CUDA_CUDNN(cudnnBackendFinalize)(handle_.get());
    // Engines report a layout or a type that they don't take in either way.
    const int category = CUDNN_STATUS_CATEGORY(status);
    if (category == CUDNN_STATUS_NOT_SUPPORTED || category == CUDNN_STATUS_BAD_PARAM) return false;
    check(status);
    return true;
}

std::size_t Descriptor::read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, std::size_t limit,
                             void* values) const {
    std::int64_t count = 0;
    check(DNN_CUDA_CUDNN(cudnnBackendGetAttribute)(get(), name, type, narrow<std::int64_t>(limit), &count, values));
    return std::min(narrow<std::size_t>(count), limit);
}

std::vector<Descriptor> Descriptor::children(cudnnBackendAttributeName_t name, cudnnBackendDescriptorType_t type,
                                             std::size_t limit) const {
    const auto parent = std::make_shared<const Descriptor>(*this);
    std::vector<Descriptor> result;
    std::vector<cudnnBackendDescriptor_t> handles(limit);
    for (auto& handle : handles) {
        Descriptor& child = result.emplace_back(type);
        child.referents_.push_back(parent);
        handle = child.get();
    }
    const std::size_t count = read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, limit, static_cast<void*>(handles.data()));
    result.erase(result.begin() + narrow<std::ptrdiff_t>(count), result.end());
    return result;
}

}  // namespace cudnn
}  // namespace cv::dnn_cuda::csl
