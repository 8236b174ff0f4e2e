#pragma once

// The 16-bit floats, for host and device. They only store: arithmetic is done in float.
namespace cv::dnn_cuda::kernels {

template <class To, class From>
inline To bitCast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
#ifdef __CUDA_ARCH__
    memcpy(&to, &from, sizeof to);
#else
    __builtin_memcpy(&to, &from, sizeof to);
#endif
    return to;
}

struct Half {
    static constexpr float kLargest = 65504.0F;

    unsigned short bits;

    static Half nearest(float value) {
#ifdef __CUDA_ARCH__
        Half half;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
        return half;
#else
        const auto word = bitCast<unsigned>(value);
        const unsigned magnitude = word & 0x7fffffffU;
        unsigned result = 0;
        if (magnitude >= 0x47800000U) {
            result = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
        } else if (magnitude < 0x38800000U) {
            // Floats from 0.5 to 1 are spaced as subnormal halves are, so the addition rounds for us.
            result = bitCast<unsigned>(bitCast<float>(magnitude) + 0.5F) - 0x3f000000U;
        } else {
            result = (magnitude - 0x38000000U + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
        }
        return {static_cast<unsigned short>(result | (word >> 16 & 0x8000U))};
#endif
    }

    [[nodiscard]] float widen() const {
#ifdef __CUDA_ARCH__
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
#else
        const unsigned shifted = (bits & 0x7fffU) << 13;
        const bool finite = (bits & 0x7c00U) != 0x7c00U;
        const auto magnitude = finite ? bitCast<unsigned>(bitCast<float>(shifted) * 0x1p112F) : shifted | 0x7f800000U;
        return bitCast<float>(magnitude | (bits & 0x8000U) << 16);
#endif
    }
};

struct BFloat16 {
    unsigned short bits;

    static BFloat16 nearest(float value) {
        const auto word = bitCast<unsigned>(value);
        const bool isNan = (word & 0x7fffffffU) > 0x7f800000U;
        return {static_cast<unsigned short>(isNan ? 0x7fc0U : (word + 0x7fffU + (word >> 16 & 1U)) >> 16)};
    }

    [[nodiscard]] float widen() const { return bitCast<float>(static_cast<unsigned>(bits) << 16); }
};

}  // namespace cv::dnn_cuda::kernels
