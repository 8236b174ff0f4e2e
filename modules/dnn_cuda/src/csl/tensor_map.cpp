#include "opencv2/dnn_cuda/csl/tensor_map.hpp"

#include <bit>

#include <cuda.h>

#include "opencv2/dnn_cuda/csl/check.hpp"

namespace cv::dnn_cuda::csl {
namespace {

/// Through the runtime, so that the library loads without a driver.
auto* encoder() {
    constexpr unsigned kFirstVersion = 12000;
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, kFirstVersion, cudaEnableDefault));
    if (function == nullptr) check(cudaErrorCallRequiresNewerDriver);
    return reinterpret_cast<decltype(cuTensorMapEncodeTiled)*>(function);
}

}  // namespace

TensorMap makeTensorMap(const TiledMatrix& matrix, const void* address) {
    static auto* const kEncode = encoder();
    const std::array<cuuint64_t, 2> extents{matrix.columns, matrix.rows};
    const std::array<cuuint32_t, 2> box{64, matrix.boxRows};
    const std::array<cuuint32_t, 2> steps{1, 1};
    CUtensorMap map{};
    const CUresult status =
        kEncode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, const_cast<void*>(address), extents.data(),
                &matrix.pitchBytes, box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (status != CUDA_SUCCESS)
        throw CudaError("CUDA driver", status, "can't describe a tensor", std::source_location::current());
    return std::bit_cast<TensorMap>(map);
}

}  // namespace cv::dnn_cuda::csl
