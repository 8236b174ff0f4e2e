#pragma once

#include <source_location>
#include <string_view>

#include <cuda_runtime_api.h>

#include "opencv2/dnn_cuda/error.hpp"

namespace cv::dnn_cuda::csl {

/// A failed call into CUDA or one of its libraries.
class CudaError : public Error {
public:
    CudaError(std::string_view library, int status, std::string_view description, std::source_location where);

    /// The library's own status code.
    [[nodiscard]] int status() const noexcept { return status_; }

private:
    int status_;
};

/// Throws a CudaError unless the call succeeded. Each library's header adds an overload.
void check(cudaError_t status, std::source_location where = std::source_location::current());

}  // namespace cv::dnn_cuda::csl
