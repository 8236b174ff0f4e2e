#pragma once

#include <cstddef>
#include <cstring>
#include <span>

namespace cv::dnn_cuda {

/// Not std::ranges::copy, which libstdc++ 12 runs on spans one byte at a time.
inline void copyBytes(std::byte* to, std::span<const std::byte> from) {
    if (!from.empty()) std::memcpy(to, from.data(), from.size());
}

}  // namespace cv::dnn_cuda
