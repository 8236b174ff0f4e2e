#pragma once

#include "scalar.h"

namespace cv::dnn_cuda::kernels {

/// A few elements in registers. One of width 1 broadcasts: every index reads its only lane.
template <class T, int Width>
struct Vec {
    T lanes[Width];

    __device__ T& operator[](int i) { return lanes[Width == 1 ? 0 : i]; }
    __device__ const T& operator[](int i) const { return lanes[Width == 1 ? 0 : i]; }
};

template <class T, int Width>
__device__ Vec<T, Width> filled(T value) {
    Vec<T, Width> result;
    for (T& lane : result.lanes) lane = value;
    return result;
}

// clang-format off
template <int Bytes> struct WordOf { using Type = uint4; };
template <> struct WordOf<8> { using Type = uint2; };
template <> struct WordOf<4> { using Type = unsigned; };
template <> struct WordOf<2> { using Type = unsigned short; };
template <> struct WordOf<1> { using Type = unsigned char; };
// clang-format on

/// The widest machine words that make up a Vec.
template <class T, int Width, class Word = WordOf<sizeof(T) * Width>::Type>
using Words = Vec<Word, sizeof(T) * Width / sizeof(Word)>;

/// A Vec that waits in registers. Left to the compiler, each byte would take one of its own.
template <class T, int Width>
struct Packed : Vec<T, Width> {};

template <class T, int Width>
    requires(sizeof(T) == 1 && Width % 4 == 0)
struct Packed<T, Width> {
    Vec<unsigned, Width / 4> words;

    __device__ T operator[](int i) const { return static_cast<T>(__byte_perm(words[i / 4], 0, 0x4440 + i % 4)); }
};

template <class T, int Width>
__device__ Packed<T, Width> pack(const Vec<T, Width>& values) {
    return bitCast<Packed<T, Width>>(values);
}

/// `address` must be aligned to the vector's size, or to 16 bytes. As whole words, what is loaded needs no
/// instruction until it is used, so nothing waits for it before then.
template <int Width, class T>
__device__ Words<T, Width> loadWordsIf(bool wanted, const T* address, Words<T, Width> otherwise = {}) {
    const auto* source = reinterpret_cast<const WordOf<sizeof(T) * Width>::Type*>(address);
    if (wanted) {
        for (auto& word : otherwise.lanes) word = *source++;
    }
    return otherwise;
}

template <int Width, class T>
__device__ Vec<T, Width> loadVector(const T* address) {
    return bitCast<Vec<T, Width>>(loadWordsIf<Width>(true, address));
}

template <class T, int Width>
__device__ void storeVector(T* address, const Vec<T, Width>& values) {
    auto* target = reinterpret_cast<typename WordOf<sizeof(T) * Width>::Type*>(address);
    const auto words = bitCast<Words<T, Width>>(values);
    for (const auto& word : words.lanes) *target++ = word;
}

template <class To, int Width, class From, int Given>
__device__ Vec<To, Width> convertLanes(const Vec<From, Given>& values) {
#if __CUDA_ARCH__ >= 800
    if constexpr (kSame<To, Half> && kSame<From, float> && Width % 2 == 0) {
        Vec<unsigned, Width / 2> pairs;
#pragma unroll
        for (int i = 0; i < Width / 2; ++i) {
            asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pairs[i]) : "f"(values[2 * i + 1]), "f"(values[2 * i]));
        }
        return bitCast<Vec<To, Width>>(pairs);
    }
#endif
    Vec<To, Width> result;
#pragma unroll
    for (int i = 0; i < Width; ++i) result[i] = convert<To>(values[i]);
    return result;
}

}  // namespace cv::dnn_cuda::kernels
