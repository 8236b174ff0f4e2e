#pragma once

#include "opencv2/dnn_cuda/csl/check.hpp"

namespace cv::dnn_cuda::csl {

/// Through the runtime, so that the library loads without a driver.
template <class Function>
Function* driverFunction(const char* name) {
    constexpr unsigned kFirstVersion = 12000;
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &function, kFirstVersion, cudaEnableDefault));
    if (function == nullptr) check(cudaErrorCallRequiresNewerDriver);
    return reinterpret_cast<Function*>(function);
}

}  // namespace cv::dnn_cuda::csl
