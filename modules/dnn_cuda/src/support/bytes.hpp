#pragma once

#include <cstddef>
#include <cstring>
#include <span>

namespace cv::dnn_cuda {

/// An empty span may have a null pointer, which memcpy must not be given.
inline void copyBytes(std::byte* to, std::span<const std::byte> from) {
    if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

}  // namespace cv::dnn_cuda
