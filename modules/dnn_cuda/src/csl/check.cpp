#include "opencv2/dnn_cuda/csl/check.hpp"

#include <filesystem>

#include <fmt/core.h>

namespace cv::dnn_cuda::csl {

CudaError::CudaError(std::string_view library, int status, std::string_view description, std::source_location where)
    : Error(fmt::format("{} error {} at {}:{}: {}", library, status,
                        std::filesystem::path(where.file_name()).filename().string(), where.line(), description)),
      status_(status) {}

void check(cudaError_t status, std::source_location where) {
    if (status == cudaSuccess) return;
    // The exception reports it; left in place, it would surface in the application's next cudaGetLastError.
    static_cast<void>(cudaGetLastError());
    throw CudaError("CUDA", status, cudaGetErrorString(status), where);
}

}  // namespace cv::dnn_cuda::csl
