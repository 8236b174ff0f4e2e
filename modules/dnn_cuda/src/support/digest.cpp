#include "support/digest.hpp"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace cv::dnn_cuda {

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Digest digestOf(std::span<const std::byte> bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.low64, hash.high64};
}

}  // namespace cv::dnn_cuda
