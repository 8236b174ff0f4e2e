#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

#include "half.h"

// The meaning of every scalar operation, for the host evaluator and the kernels alike. All are total:
// integers wrap, division by zero gives zero, and NaN propagates.
namespace cv::dnn_cuda::kernels {

using Int64 = long long;
using UInt64 = unsigned long long;

template <class A, class B>
inline constexpr bool kSame = false;
template <class T>
inline constexpr bool kSame<T, T> = true;

template <class T>
concept Float = kSame<T, float> || kSame<T, double>;
template <class T>
concept ShortFloat = kSame<T, Half> || kSame<T, BFloat16>;
template <class T>
concept Signed = T(-1) < T(0);

template <class To, class From>
inline To convert(From x) {
    if constexpr (kSame<To, From>) {
        return x;
    } else if constexpr (ShortFloat<From>) {
        return convert<To>(x.widen());
    } else if constexpr (ShortFloat<To>) {
        return To::nearest(static_cast<float>(x));
    } else if constexpr (Float<From> && !Float<To> && !kSame<To, bool>) {
        // Out of range is undefined in C++. We saturate to 64 bits and then wrap.
        if (kSame<To, UInt64> && x >= From(0x1p63)) return x < From(0x1p64) ? static_cast<To>(x) : To(~0ULL);
        if (fabs(x) < From(0x1p63)) return static_cast<To>(static_cast<Int64>(x));
        return static_cast<To>(x > 0 ? ~0ULL >> 1 : x < 0 ? 1ULL << 63 : 0);
#ifdef __CUDA_ARCH__
    } else if constexpr (kSame<To, float> && (kSame<From, unsigned char> || kSame<From, signed char>)) {
        // The instruction for this runs at an eighth of an addition's rate. In 2^23, the lowest bits count ones.
        constexpr unsigned kBias = Signed<From> ? 128 : 0;
        return bitCast<float>(0x4b000000U | (static_cast<unsigned char>(x) ^ kBias)) - (0x1p23F + kBias);
#endif
    } else {
        return static_cast<To>(x);
    }
}

namespace scalar {

/// Integers in a type where overflow is defined.
template <class T>
inline auto wrapping(T x) {
    if constexpr (Float<T>) {
        return x;
    } else if constexpr (sizeof(T) == sizeof(UInt64)) {
        return static_cast<UInt64>(x);
    } else {
        return static_cast<unsigned>(x);
    }
}

// clang-format off
template <class T> inline T add(T a, T b) { return static_cast<T>(wrapping(a) + wrapping(b)); }
template <class T> inline T subtract(T a, T b) { return static_cast<T>(wrapping(a) - wrapping(b)); }
template <class T> inline T multiply(T a, T b) { return static_cast<T>(wrapping(a) * wrapping(b)); }
template <class T> inline T negate(T x) { return static_cast<T>(-wrapping(x)); }

template <class T> inline bool equal(T a, T b) { return a == b; }
template <class T> inline bool less(T a, T b) { return a < b; }
template <class T> inline bool lessOrEqual(T a, T b) { return a <= b; }

template <class T> inline T bitAnd(T a, T b) { return static_cast<T>(a & b); }
template <class T> inline T bitOr(T a, T b) { return static_cast<T>(a | b); }
template <class T> inline T bitXor(T a, T b) { return static_cast<T>(a ^ b); }
template <class T> inline T shiftLeft(T x, T n) { return wrapping(n) < 8 * sizeof(T) ? T(wrapping(x) << n) : T(0); }
template <class T> inline T shiftRight(T x, T n) { return wrapping(n) < 8 * sizeof(T) ? T(x >> n) : T(0); }

template <Float T> inline T exp(T x) { return ::exp(x); }
template <Float T> inline T log(T x) { return ::log(x); }
template <Float T> inline T log1p(T x) { return ::log1p(x); }
template <Float T> inline T sqrt(T x) { return ::sqrt(x); }
template <Float T> inline T erf(T x) { return ::erf(x); }
template <Float T> inline T sin(T x) { return ::sin(x); }
template <Float T> inline T cos(T x) { return ::cos(x); }
template <Float T> inline T tan(T x) { return ::tan(x); }
template <Float T> inline T asin(T x) { return ::asin(x); }
template <Float T> inline T acos(T x) { return ::acos(x); }
template <Float T> inline T atan(T x) { return ::atan(x); }
template <Float T> inline T sinh(T x) { return ::sinh(x); }
template <Float T> inline T cosh(T x) { return ::cosh(x); }
template <Float T> inline T tanh(T x) { return ::tanh(x); }
template <Float T> inline T asinh(T x) { return ::asinh(x); }
template <Float T> inline T acosh(T x) { return ::acosh(x); }
template <Float T> inline T atanh(T x) { return ::atanh(x); }
template <Float T> inline T floor(T x) { return ::floor(x); }
template <Float T> inline T ceil(T x) { return ::ceil(x); }
template <Float T> inline T roundToEven(T x) { return ::rint(x); }
template <Float T> inline T roundToHalf(T x) { return convert<T>(convert<Half>(x)); }
template <Float T> inline T roundToBFloat16(T x) { return convert<T>(convert<BFloat16>(x)); }
// clang-format on

template <class T>
inline bool isNan(T a) {
    return a != a;  // NOLINT(misc-redundant-expression): only NaN differs from itself
}

template <class T>
inline T minimum(T a, T b) {
#if __CUDA_ARCH__ >= 800
    if constexpr (kSame<T, float>) {
        asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
        return a;
    }
#endif
    return a < b || isNan(a) ? a : b;
}

template <class T>
inline T maximum(T a, T b) {
#if __CUDA_ARCH__ >= 800
    if constexpr (kSame<T, float>) {
        asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
        return a;
    }
#endif
    return a > b || isNan(a) ? a : b;
}

template <class T>
inline T absolute(T x) {
    if constexpr (Float<T>) {
        return ::fabs(x);
    } else {
        return less(x, T(0)) ? negate(x) : x;
    }
}

/// Integer quotients are truncated.
template <class T>
inline T divide(T a, T b) {
#ifdef __CUDA_ARCH__
    // The built-in division branches, which keeps a vector's lanes from overlapping. One correction makes the
    // hardware's estimate as good: exact where the quotient is, and else within a rounding.
    if constexpr (kSame<T, float>) {
        const auto estimate = [b](float dividend) {
            asm("div.full.f32 %0, %0, %1;" : "+f"(dividend) : "f"(b));
            return dividend;
        };
        const float quotient = estimate(a);
        const float rest = fmaf(-quotient, b, a);
        const float corrected = quotient + estimate(rest);
        return rest != 0 && !isNan(corrected) ? corrected : quotient;
    }
#endif
    if constexpr (!Float<T>) {
        if (b == T(0)) return T(0);
        if (Signed<T> && b == T(-1)) return negate(a);
    }
    return static_cast<T>(a / b);
}

/// Has the sign of the dividend.
template <class T>
inline T remainder(T a, T b) {
    if constexpr (Float<T>) {
        return ::fmod(a, b);
    } else {
        return b == T(0) || (Signed<T> && b == T(-1)) ? T(0) : static_cast<T>(a % b);
    }
}

template <class T>
inline T power(T base, T exponent) {
    if constexpr (Float<T>) {
        return ::pow(base, exponent);
    } else {
        const bool reciprocal = less(exponent, T(0));
        if (reciprocal && absolute(base) != T(1)) return T(0);
        T result = 1;
        for (auto rest = wrapping(absolute(exponent)); rest != 0; rest >>= 1) {
            if ((rest & 1) != 0) result = multiply(result, base);
            base = multiply(base, base);
        }
        return result;
    }
}

template <Float T>
inline T inverseSqrt(T x) {
#ifdef __CUDA_ARCH__
    return rsqrt(x);
#else
    return T(1) / ::sqrt(x);
#endif
}

#ifdef __CUDA_ARCH__
/// One instruction, where __expf spends three more on results below 1e-38.
inline float quickExp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

inline float quickExp(float x) { return quickExp2(x * 1.44269504F); }  // NOLINT(modernize-use-std-numbers)
#endif

template <Float T>
inline T sigmoid(T x) {
#ifdef __CUDA_ARCH__
    // Two hardware approximations, within 3e-7 of the true value.
    if constexpr (kSame<T, float>) {
        float result = 1.0F + quickExp(-x);
        asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(result));
        return result;
    }
#endif
    return T(1) / (T(1) + ::exp(-x));
}

#ifdef __CUDA_ARCH__
/// Within 1e-6 of erf, in a third of the instructions: for results that are stored in FP16.
inline float coarseErf(float x) {
    const float t = fabsf(x);
    const float tail =
        t * ((((-0.00294415723F * t + 0.0295900403F) * t - 0.148665627F) * t - 0.918509365F) * t - 1.62788901F);
    return copysignf(1 - quickExp2(tail), x);
}
#endif

/// The order of sorting: NaN is the largest.
template <class T>
inline bool sortsBefore(T a, T b) {
    return a < b || (!isNan(a) && isNan(b));
}

/// Whether two boxes, each (low, low, high, high), share more than `threshold` of their union.
/// `pixel` is added to each side.
inline bool overlap(const float* a, const float* b, float threshold, float pixel) {
    const float width = minimum(a[2], b[2]) - maximum(a[0], b[0]);
    const float height = minimum(a[3], b[3]) - maximum(a[1], b[1]);
    if (width < 0 || height < 0) return false;
    const auto area = [pixel](float across, float down) { return (across + pixel) * (down + pixel); };
    const float shared = area(width, height);
    return shared > 0 &&
           shared / (area(a[2] - a[0], a[3] - a[1]) + area(b[2] - b[0], b[3] - b[1]) - shared) > threshold;
}

}  // namespace scalar
}  // namespace cv::dnn_cuda::kernels
