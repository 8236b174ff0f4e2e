#pragma once

#include <array>
#include <cstdint>

namespace cv::dnn_cuda::csl {

/// A row-major FP16 matrix, to be copied to shared memory in boxes of 64 columns with the 128-byte swizzle.
struct TiledMatrix {
    std::uint64_t rows = 0;
    std::uint64_t columns = 0;
    std::uint64_t pitchBytes = 0;  ///< a multiple of 16
    std::uint32_t boxRows = 0;
};

/// What the tensor copy engine (sm_90 on) is told of it. A kernel takes it as a parameter, aligned to 64 bytes.
using TensorMap = std::array<std::uint64_t, 16>;

[[nodiscard]] TensorMap makeTensorMap(const TiledMatrix& matrix, const void* address);

}  // namespace cv::dnn_cuda::csl
