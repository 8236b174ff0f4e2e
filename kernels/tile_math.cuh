#pragma once

#include "body.cuh"

// Five ways for a warp to add the product of 16 rows and 8 columns over one chunk of the depth.
//
// A chunk is 64 bytes of a row or column, in four pieces of 16. Lane 4g + t holds piece t of rows g and g + 8.
// A sum doesn't care in which order the depth is walked, so the pieces
// are fed to the tensor cores just as they lie in memory, with no shuffling.
//
// `finish` gives lane 4g + t the columns 2t and 2t + 1 of row g, and then those of row g + 8.
namespace cv::dnn_cuda::kernels {

using Piece = uint4;
inline constexpr int kTileRows = 16;
inline constexpr int kTileColumns = 8;
inline constexpr int kPiecesPerChunk = 4;

/// A chunk of eight columns in shared memory.
template <int Pitch>
struct Columns {
    const Piece* first;

    /// The piece of a column that goes with this lane's rows.
    __device__ Piece piece(int column, int lane) const { return first[column * Pitch + lane % kPiecesPerChunk]; }
};

/// Adds a product over a depth of 16, with the registers in the order of PTX's m16n8k16.
__device__ inline void multiplyHalves(Vec<float, 4>& sums, const Vec<unsigned, 4>& a, const Vec<unsigned, 2>& b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
    for (int i = 0; i < 2; ++i) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[2 * i]), "r"(a[2 * i + 1]), "r"(b[i]));
    }
#endif
}

/// Adds a product over a chunk.
__device__ inline void multiplyHalves(Vec<float, 4>& sums, const Piece& upper, const Piece& lower,
                                      const Piece& column) {
    multiplyHalves(sums, {upper.x, lower.x, upper.y, lower.y}, {column.x, column.y});
    multiplyHalves(sums, {upper.z, lower.z, upper.w, lower.w}, {column.z, column.w});
}

/// FP16 on tensor cores, summed in FP32.
class HalfTile {
public:
    using Element = Half;
    using Sum = float;

    template <int Pitch>
    __device__ void add(const Piece& upper, const Piece& lower, Columns<Pitch> columns, int lane) {
        multiplyHalves(sums_, upper, lower, columns.piece(lane / kPiecesPerChunk, lane));
    }

    __device__ Vec<float, 4> finish(int) const { return sums_; }

private:
    Vec<float, 4> sums_ = {};
};

/// Bytes on tensor cores, summed exactly. The columns are signed, and the rows are of type Input.
template <class Input>
class ByteTile {
public:
    using Element = signed char;
    using Sum = int;

    template <int Pitch>
    __device__ void add(const Piece& upper, const Piece& lower, Columns<Pitch> columns, int lane) {
        const Piece column = columns.piece(lane / kPiecesPerChunk, lane);
        step({upper.x, lower.x, upper.y, lower.y}, {column.x, column.y});
        step({upper.z, lower.z, upper.w, lower.w}, {column.z, column.w});
    }

    __device__ Vec<int, 4> finish(int) const { return sums_; }

private:
#if __CUDA_ARCH__ >= 800
#define DNN_CUDA_MULTIPLY_BYTES(type)                                                                                 \
    asm("mma.sync.aligned.m16n8k32.row.col.s32." type ".s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
        : "+r"(sums_[0]), "+r"(sums_[1]), "+r"(sums_[2]), "+r"(sums_[3])                                              \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))
#else
#define DNN_CUDA_MULTIPLY_BYTES(type)                                                                                  \
    _Pragma("unroll") for (int i = 0; i < 4; ++i) asm(                                                                 \
        "mma.sync.aligned.m8n8k16.row.col.s32." type ".s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};" : "+r"(sums_[i % 2 * 2]), \
        "+r"(sums_[i % 2 * 2 + 1]) : "r"(a[i]), "r"(b[i / 2]))
#endif

    __device__ void step(const Vec<unsigned, 4>& a, const Vec<unsigned, 2>& b) {
        if constexpr (Signed<Input>) {
            DNN_CUDA_MULTIPLY_BYTES("s8");
        } else {
            DNN_CUDA_MULTIPLY_BYTES("u8");
        }
    }

    Vec<int, 4> sums_ = {};
};

inline constexpr unsigned kHeadBits = 0xffffe000U;
inline constexpr unsigned kHalfOfLastBit = 0x1000U;

/// False for inf and NaN, and where rounding to TF32 would make it inf.
__device__ inline bool isOrdinary(float x) { return fabsf(x) < 0x1.ffcp127F; }

/// The nearest TF32.
__device__ inline unsigned headOf(unsigned bits) {
    return (isOrdinary(__uint_as_float(bits)) ? bits + kHalfOfLastBit : bits) & kHeadBits;
}

/// Adds a product in TF32 over a depth of 8, with the registers in the order of PTX's m16n8k8.
__device__ inline void multiplyHeads(Vec<float, 4>& sums, const Vec<unsigned, 4>& a, const Vec<unsigned, 2>& b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

/// Floats rounded to TF32, on tensor cores (sm_80 on).
class Tf32Tile {
public:
    using Element = float;
    using Sum = float;

    template <int Pitch>
    __device__ void add(const Piece& upper, const Piece& lower, Columns<Pitch> columns, int lane) {
        const Piece column = columns.piece(lane / kPiecesPerChunk, lane);
        multiplyHeads(sums_, {headOf(upper.x), headOf(lower.x), headOf(upper.y), headOf(lower.y)},
                      {headOf(column.x), headOf(column.y)});
        multiplyHeads(sums_, {headOf(upper.z), headOf(lower.z), headOf(upper.w), headOf(lower.w)},
                      {headOf(column.z), headOf(column.w)});
    }

    __device__ Vec<float, 4> finish(int) const { return sums_; }

private:
    Vec<float, 4> sums_ = {};
};

/// FP32 accuracy on tensor cores (sm_80 on). Each factor is split into a TF32 head and a tail, and all products
/// but that of the two tails are summed.
class SplitTile {
public:
    using Element = float;
    using Sum = float;

    template <int Pitch>
    __device__ void add(const Piece& upper, const Piece& lower, Columns<Pitch> columns, int lane) {
        const Piece column = columns.piece(lane / kPiecesPerChunk, lane);
        // Tensor cores round their running sum toward zero. Over a long depth that would be a bias, so they
        // start from zero in each chunk.
        Vec<float, 4> chunk = {};
        step(chunk, {upper.x, lower.x, upper.y, lower.y}, {column.x, column.y});
        step(chunk, {upper.z, lower.z, upper.w, lower.w}, {column.z, column.w});
#pragma unroll
        for (int i = 0; i < 4; ++i) heads_[i] += chunk[i];
    }

    __device__ Vec<float, 4> finish(int) const {
        Vec<float, 4> sums;
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[i] = isinf(heads_[i]) ? heads_[i] : heads_[i] + tails_[i];  // inf has no tail
        return sums;
    }

private:
    template <int Width>
    struct Split {
        Vec<unsigned, Width> head, tail;

        __device__ explicit Split(const Vec<unsigned, Width>& bits) {
#pragma unroll
            for (int i = 0; i < Width; ++i) {
                head[i] = headOf(bits[i]);
                tail[i] = __float_as_uint(__uint_as_float(bits[i]) - __uint_as_float(head[i]));
            }
        }
    };

    __device__ void step(Vec<float, 4>& chunk, const Vec<unsigned, 4>& rows, const Vec<unsigned, 2>& column) {
        const Split<4> a(rows);
        const Split<2> b(column);
        multiplyHeads(chunk, a.head, b.head);
        multiplyHeads(tails_, a.tail, b.head);
        multiplyHeads(tails_, a.head, b.tail);
    }

    Vec<float, 4> heads_ = {};
    Vec<float, 4> tails_ = {};
};

/// Any type, with plain multiply-adds. A lane sums its own piece for all eight columns.
template <class ElementType, class SumType>
class PlainTile {
public:
    using Element = ElementType;
    using Sum = SumType;

    template <int Pitch>
    __device__ void add(const Piece& upper, const Piece& lower, Columns<Pitch> columns, int lane) {
        const Values rows[] = {widen(upper), widen(lower)};
#pragma unroll
        for (int n = 0; n < kTileColumns; ++n) {
            const Values column = widen(columns.piece(n, lane));
#pragma unroll
            for (int i = 0; i < 2 * kDepth; ++i) {
                Sum& sum = sums_[i % 2][n];
                sum = scalar::add(sum, scalar::multiply(rows[i % 2][i / 2], column[i / 2]));
            }
        }
    }

    __device__ Vec<Sum, 4> finish(int lane) const {
        Vec<Sum, 4> own = {};
#pragma unroll
        for (int i = 0; i < 2 * kTileColumns; ++i) {
            Sum sum = sums_[i % 2][i / 2];
            sum = scalar::add(sum, static_cast<Sum>(__shfl_xor_sync(kAllLanes, sum, 1)));
            sum = scalar::add(sum, static_cast<Sum>(__shfl_xor_sync(kAllLanes, sum, 2)));
            if (i / 4 == lane % kPiecesPerChunk) own[i % 2 * 2 + i / 2 % 2] = sum;
        }
        return own;
    }

private:
    static constexpr int kDepth = sizeof(Piece) / sizeof(Element);
    using Values = Vec<Sum, kDepth>;

    __device__ static Values widen(Piece piece) {
        return convertLanes<Sum, kDepth>(bitCast<Vec<Element, kDepth>>(piece));
    }

    Sum sums_[2][kTileColumns] = {};
};

}  // namespace cv::dnn_cuda::kernels
