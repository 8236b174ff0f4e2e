#include "opencv2/dnn_cuda/csl/older_cuda.hpp"

#if CUDART_VERSION < 12080

#include <cuda.h>

#include "csl/driver.hpp"

namespace cv::dnn_cuda::csl {
namespace {

/// The driver's status codes have the numbers of the runtime's.
template <class Function, class... Arguments>
cudaError_t callDriver(const char* name, Arguments... arguments) try {
    return static_cast<cudaError_t>(driverFunction<Function>(name)(arguments...));
} catch (const CudaError& error) {
    return static_cast<cudaError_t>(error.status());
}

}  // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, NoOptions, NoOptions, unsigned, NoOptions,
                                NoOptions, unsigned) {
    return callDriver<decltype(cuLibraryLoadData)>("cuLibraryLoadData", library, image, nullptr, nullptr, 0U, nullptr,
                                                   nullptr, 0U);
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
    return callDriver<decltype(cuLibraryUnload)>("cuLibraryUnload", library);
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
    return callDriver<decltype(cuLibraryGetKernel)>("cuLibraryGetKernel", kernel, library, name);
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
    CUcontext context = nullptr;
    cudaError_t status = callDriver<CUresult(CUstream, CUcontext*)>("cuStreamGetCtx", stream, &context);
    if (status == cudaSuccess) status = callDriver<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent", context);
    if (status != cudaSuccess) return status;
    status = callDriver<decltype(cuCtxGetDevice)>("cuCtxGetDevice", device);
    callDriver<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent", &context);
    return status;
}

}  // namespace cv::dnn_cuda::csl

#endif
