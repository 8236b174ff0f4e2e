#pragma once

#include <cstdint>
#include <vector>

namespace cv::dnn_cuda::csl {

enum class FloatType : std::uint8_t { Half, Single };

/// A strided tensor as cuDNN and cuBLASLt are told of it.
struct TensorDescription {
    FloatType type = FloatType::Single;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides;
    int alignment = 16;  ///< of its address, in bytes
};

/// The addresses for one run of a library's plan.
struct ProductPointers {
    const void* input = nullptr;
    const void* weights = nullptr;
    void* output = nullptr;
    void* workspace = nullptr;
};

}  // namespace cv::dnn_cuda::csl
