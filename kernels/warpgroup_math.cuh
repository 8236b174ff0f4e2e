#pragma once

#include "async_copy.cuh"
#include "tile_math.cuh"

// Hopper's warpgroup instructions (sm_90a): four warps multiply 64 rows by up to 128 columns, both read from
// shared memory, while they go on with other work.
namespace cv::dnn_cuda::kernels {

inline constexpr int kWarpgroupRows = 64;

/// A slab holds 128 bytes of each row or column. Its pieces are swizzled within each row, and it starts at a
/// multiple of 1,024 bytes.
inline constexpr int kSlabPieces = 8;

/// A warp's part of the sums, laid out as in tile_math.cuh.
struct WarpgroupTile {
    using Element = Half;
    using Sum = float;

    __device__ Vec<float, 4> finish(int) const { return sums; }

    Vec<float, 4> sums = {};
};

// An instruction must name each of its registers, and inline assembly can't loop.
// clang-format off
#define DNN_CUDA_TILE(i) "+f"(tiles[i].sums[0]), "+f"(tiles[i].sums[1]), "+f"(tiles[i].sums[2]), "+f"(tiles[i].sums[3])
#define DNN_CUDA_TILES_2 DNN_CUDA_TILE(0), DNN_CUDA_TILE(1)
#define DNN_CUDA_TILES_3 DNN_CUDA_TILES_2, DNN_CUDA_TILE(2)
#define DNN_CUDA_TILES_4 DNN_CUDA_TILES_3, DNN_CUDA_TILE(3)
#define DNN_CUDA_TILES_6 DNN_CUDA_TILES_4, DNN_CUDA_TILE(4), DNN_CUDA_TILE(5)
#define DNN_CUDA_TILES_8 DNN_CUDA_TILES_6, DNN_CUDA_TILE(6), DNN_CUDA_TILE(7)
#define DNN_CUDA_TILES_9 DNN_CUDA_TILES_8, DNN_CUDA_TILE(8)
#define DNN_CUDA_TILES_10 DNN_CUDA_TILES_9, DNN_CUDA_TILE(9)
#define DNN_CUDA_TILES_12 DNN_CUDA_TILES_10, DNN_CUDA_TILE(10), DNN_CUDA_TILE(11)
#define DNN_CUDA_TILES_16 DNN_CUDA_TILES_12, DNN_CUDA_TILE(12), DNN_CUDA_TILE(13), DNN_CUDA_TILE(14), DNN_CUDA_TILE(15)
#define DNN_CUDA_NAMES_2 "%2,%3,%4,%5,%6,%7,%8,%9"
#define DNN_CUDA_NAMES_3 DNN_CUDA_NAMES_2 ",%10,%11,%12,%13"
#define DNN_CUDA_NAMES_4 DNN_CUDA_NAMES_3 ",%14,%15,%16,%17"
#define DNN_CUDA_NAMES_6 DNN_CUDA_NAMES_4 ",%18,%19,%20,%21,%22,%23,%24,%25"
#define DNN_CUDA_NAMES_8 DNN_CUDA_NAMES_6 ",%26,%27,%28,%29,%30,%31,%32,%33"
#define DNN_CUDA_NAMES_9 DNN_CUDA_NAMES_8 ",%34,%35,%36,%37"
#define DNN_CUDA_NAMES_10 DNN_CUDA_NAMES_9 ",%38,%39,%40,%41"
#define DNN_CUDA_NAMES_12 DNN_CUDA_NAMES_10 ",%42,%43,%44,%45,%46,%47,%48,%49"
#define DNN_CUDA_NAMES_16 DNN_CUDA_NAMES_12 ",%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65"
#define DNN_CUDA_MULTIPLY(count, width)                                                                        \
    if constexpr (Count == (count)) {                                                                          \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #width "k16.f32.f16.f16 {" DNN_CUDA_NAMES_##count     \
                     "}, %0, %1, 1, 1, 1, 0, 0;" : "+l"(rows), "+l"(columns), DNN_CUDA_TILES_##count);         \
    }

/// Over a depth of 16. The factors are given by their descriptors.
template <int Count>
__device__ void multiplyStep(WarpgroupTile (&tiles)[Count], UInt64 rows, UInt64 columns) {
    DNN_CUDA_MULTIPLY(2, 16) DNN_CUDA_MULTIPLY(3, 24) DNN_CUDA_MULTIPLY(4, 32) DNN_CUDA_MULTIPLY(6, 48)
    DNN_CUDA_MULTIPLY(8, 64) DNN_CUDA_MULTIPLY(9, 72) DNN_CUDA_MULTIPLY(10, 80) DNN_CUDA_MULTIPLY(12, 96)
    DNN_CUDA_MULTIPLY(16, 128)
}
// clang-format on

/// It may start at any row of a slab, since the swizzle follows from the address.
__device__ inline UInt64 describeSlab(const Piece* slab) {
    constexpr UInt64 kSwizzle128 = 1ULL << 62;
    constexpr UInt64 kEightRowsApart = UInt64{8 * kSlabPieces} << 32;
    constexpr UInt64 kUnusedStride = 1ULL << 16;
    return kSwizzle128 | kEightRowsApart | kUnusedStride | (sharedAddress(slab) & 0x3ffffU) / sizeof(Piece);
}

/// Starts adding the product of two slabs, over their first `Steps` times 16 elements.
/// Neither they nor the tiles may be touched before that is done.
template <int Steps, int Count>
__device__ void multiplySlabs(WarpgroupTile (&tiles)[Count], const Piece* rows, const Piece* columns) {
    const UInt64 a = describeSlab(rows);
    const UInt64 b = describeSlab(columns);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int piece = 0; piece < 2 * Steps; piece += 2) multiplyStep(tiles, a + piece, b + piece);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Waits until all but the last `Pending` products are done with their slabs.
template <int Pending>
__device__ void awaitProducts() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving a read or write of the sums past this point. One that lands among the products makes
/// each of them wait for the last.
template <int Count>
__device__ void fenceTiles(WarpgroupTile (&tiles)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; ++i) asm volatile("" : DNN_CUDA_TILE(i)::"memory");
}

}  // namespace cv::dnn_cuda::kernels
