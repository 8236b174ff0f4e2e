#pragma once

#include "vector.cuh"

// The structures that kernels take as arguments are all made of 8-byte words; plan/arguments.hpp writes them.
namespace cv::dnn_cuda::kernels {

#ifdef DNN_CUDA_WIDE_INDEX
using Index = Int64;
#else
using Index = int;
#endif

/// A number that many threads divide by.
struct Divisor {
    Int64 number;
    unsigned multiplier;
    unsigned shift;

    __device__ Index value() const { return static_cast<Index>(number); }

    /// Leaves the quotient in `n`, and returns the remainder.
    __device__ Index divide(Index& n) const {
        const Index whole = n;
        if constexpr (sizeof(Index) == sizeof(int)) {
            n = static_cast<Index>((__umulhi(n, multiplier) + n) >> shift);
        } else {
            n /= value();
        }
        return whole - n * value();
    }
};

template <int Rank>
using Coord = Vec<Index, Rank>;

template <int Rank>
struct Space {
    Divisor extents[Rank];

    /// Sets the coordinates from First up to End from their row-major index.
    template <int First, int End>
    __device__ void locate(Index index, Coord<Rank>& at) const {
#pragma unroll
        for (int axis = End - 1; axis > First; --axis) at[axis] = extents[axis].divide(index);
        at[First] = index;
    }
};

/// How the lanes of a vector lie in memory: side by side and aligned, or not.
enum class Lanes { Dense, Strided };

/// A tensor, as it moves through a Space. `Still` has a bit for each axis whose stride is known to be zero.
template <class T, int Rank, UInt64 Still = 0>
struct Operand {
    T* data;
    Int64 strides[Rank];

    __device__ Index stride(int axis) const { return (Still >> axis & 1) != 0 ? 0 : static_cast<Index>(strides[axis]); }

    __device__ Index offset(const Coord<Rank>& at) const {
        Index sum = 0;
#pragma unroll
        for (int axis = 0; axis < Rank; ++axis) sum += at[axis] * stride(axis);
        return sum;
    }

    template <int Width, Lanes Kind, int Axis>
    __device__ Vec<T, Width> load(const Coord<Rank>& at, Index extra = 0) const {
        const Index first = offset(at) + extra;
        if constexpr (Kind == Lanes::Dense) return loadVector<Width>(data + first);
        Vec<T, Width> values;
#pragma unroll
        for (int i = 0; i < Width; ++i) values[i] = data[first + i * stride(Axis)];
        return values;
    }

    template <int Width, Lanes Kind, int Axis, class Values>
    __device__ void store(const Coord<Rank>& at, const Values& values) const {
        const Index first = offset(at);
        const Vec<T, Width> stored = convertLanes<T, Width>(values);
        if constexpr (Kind == Lanes::Dense) {
            storeVector(data + first, stored);
        } else {
#pragma unroll
            for (int i = 0; i < Width; ++i) data[first + i * stride(Axis)] = stored[i];
        }
    }
};

/// An axis of an operand that is indexed by data. Indices are clamped, so that no model can read out of bounds.
struct IndexedAxis {
    Int64 stride;
    Int64 last;

    template <class T>
    __device__ Index offset(T index) const {
        if constexpr (sizeof(T) < sizeof(Index) || kSame<T, Index>) {
            return min(max(static_cast<Index>(index), Index{0}), static_cast<Index>(last)) * static_cast<Index>(stride);
        } else {
            return offset(static_cast<Index>(min(max(static_cast<Int64>(index), 0LL), last)));
        }
    }
};

/// One axis of a window's walk over its input.
struct SlidingAxis {
    Int64 extent, stride, dilation, pad, pitch;

    __device__ Index origin(Index position) const {
        return position * static_cast<Index>(stride) - static_cast<Index>(pad);
    }
    __device__ Index reach(int tap) const { return tap * static_cast<Index>(dilation); }
    __device__ Index offset(Index at) const { return at * static_cast<Index>(pitch); }
    __device__ bool contains(Index at) const {
        return scalar::wrapping(at) < scalar::wrapping(static_cast<Index>(extent));
    }
};

/// The extents of a window.
template <int... Extents>
struct Taps {
    static constexpr int kRank = sizeof...(Extents);
    static constexpr int kCount = (Extents * ... * 1);
    /// An array of the axes can't be empty.
    static constexpr int kSlots = kRank > 0 ? kRank : 1;

    __device__ static Vec<int, kSlots> locate(unsigned tap) {
        constexpr unsigned kExtents[] = {Extents..., 1};
        Vec<int, kSlots> at;
#pragma unroll
        for (int axis = kRank - 1; axis > 0; --axis) {
            at[axis] = static_cast<int>(tap % kExtents[axis]);
            tap /= kExtents[axis];
        }
        at[0] = static_cast<int>(tap);
        return at;
    }
};

}  // namespace cv::dnn_cuda::kernels
