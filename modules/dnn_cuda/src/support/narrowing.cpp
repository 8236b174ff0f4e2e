#include "support/narrowing.hpp"

#include <cstring>

#ifdef __x86_64__
#include <cstdint>

#include <immintrin.h>
#endif

#include "half.h"
#include "support/bytes.hpp"

namespace cv::dnn_cuda {
namespace {

#ifdef __x86_64__
/// Returns how many bytes of floats it took.
[[gnu::target("f16c")]] std::size_t narrowVectors(std::byte* halves, std::span<const std::byte> floats,
                                                  std::byte* aside) {
    std::size_t done = 0;
    for (; done + sizeof(__m256) <= floats.size(); done += sizeof(__m256)) {
        const __m256 wide = _mm256_loadu_ps(reinterpret_cast<const float*>(&floats[done]));
        _mm_storeu_si128(reinterpret_cast<__m128i*>(halves + done / 2),
                         _mm256_cvtps_ph(wide, _MM_FROUND_TO_NEAREST_INT));
        if (aside != nullptr) _mm256_stream_ps(reinterpret_cast<float*>(aside + done), wide);
    }
    if (aside != nullptr) _mm_sfence();
    return done;
}
#endif

}  // namespace

bool narrowsQuickly() {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");  // every CPU that has it has F16C
#else
    return false;
#endif
}

void narrowFloats(std::byte* halves, std::span<const std::byte> floats, std::byte* aside) {
    std::size_t done = 0;
#ifdef __x86_64__
    if (narrowsQuickly() && reinterpret_cast<std::uintptr_t>(aside) % sizeof(__m256) == 0)
        done = narrowVectors(halves, floats, aside);
#endif
    if (aside != nullptr) copyBytes(aside + done, floats.subspan(done));
    for (; done < floats.size(); done += sizeof(float)) {
        float value = 0;
        std::memcpy(&value, &floats[done], sizeof value);
        const auto half = kernels::Half::nearest(value);
        std::memcpy(halves + done / 2, &half, sizeof half);
    }
}

}  // namespace cv::dnn_cuda
