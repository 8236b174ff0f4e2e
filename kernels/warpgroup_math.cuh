#pragma once

#include "async_copy.cuh"
#include "tile_math.cuh"

// Hopper's warpgroup instructions (sm_90a): four warps multiply 64 rows by up to 256 columns, both read from
// shared memory, while they go on with other work.
namespace cv::dnn_cuda::kernels {

inline constexpr int kWarpgroupRows = 64;

/// A slab holds 128 bytes of each row or column. Its pieces are swizzled within each row, and it starts at a
/// multiple of 1,024 bytes.
inline constexpr int kSlabPieces = 8;

/// A warp's part of the sums, laid out as in tile_math.cuh. The elements are those of the columns.
template <class ElementType, class SumType>
struct WarpgroupTile {
    using Element = ElementType;
    using Sum = SumType;

    __device__ Vec<Sum, 4> finish(int) const { return sums; }

    Vec<Sum, 4> sums = {};
};

// An instruction must name each of its registers, and inline assembly can't loop. `c` is their constraint.
// clang-format off
#define DNN_CUDA_TILE(c, i) c(tiles[i].sums[0]), c(tiles[i].sums[1]), c(tiles[i].sums[2]), c(tiles[i].sums[3])
#define DNN_CUDA_TILES_2(c) DNN_CUDA_TILE(c, 0), DNN_CUDA_TILE(c, 1)
#define DNN_CUDA_TILES_3(c) DNN_CUDA_TILES_2(c), DNN_CUDA_TILE(c, 2)
#define DNN_CUDA_TILES_4(c) DNN_CUDA_TILES_3(c), DNN_CUDA_TILE(c, 3)
#define DNN_CUDA_TILES_6(c) DNN_CUDA_TILES_4(c), DNN_CUDA_TILE(c, 4), DNN_CUDA_TILE(c, 5)
#define DNN_CUDA_TILES_8(c) DNN_CUDA_TILES_6(c), DNN_CUDA_TILE(c, 6), DNN_CUDA_TILE(c, 7)
#define DNN_CUDA_TILES_9(c) DNN_CUDA_TILES_8(c), DNN_CUDA_TILE(c, 8)
#define DNN_CUDA_TILES_10(c) DNN_CUDA_TILES_9(c), DNN_CUDA_TILE(c, 9)
#define DNN_CUDA_TILES_12(c) DNN_CUDA_TILES_10(c), DNN_CUDA_TILE(c, 10), DNN_CUDA_TILE(c, 11)
#define DNN_CUDA_FOUR_TILES(c, i) \
    DNN_CUDA_TILE(c, i), DNN_CUDA_TILE(c, (i) + 1), DNN_CUDA_TILE(c, (i) + 2), DNN_CUDA_TILE(c, (i) + 3)
#define DNN_CUDA_TILES_16(c) DNN_CUDA_TILES_12(c), DNN_CUDA_FOUR_TILES(c, 12)
#define DNN_CUDA_TILES_24(c) DNN_CUDA_TILES_16(c), DNN_CUDA_FOUR_TILES(c, 16), DNN_CUDA_FOUR_TILES(c, 20)
#define DNN_CUDA_TILES_32(c) DNN_CUDA_TILES_24(c), DNN_CUDA_FOUR_TILES(c, 24), DNN_CUDA_FOUR_TILES(c, 28)
#define DNN_CUDA_NAMES_2 "%2,%3,%4,%5,%6,%7,%8,%9"
#define DNN_CUDA_NAMES_3 DNN_CUDA_NAMES_2 ",%10,%11,%12,%13"
#define DNN_CUDA_NAMES_4 DNN_CUDA_NAMES_3 ",%14,%15,%16,%17"
#define DNN_CUDA_NAMES_6 DNN_CUDA_NAMES_4 ",%18,%19,%20,%21,%22,%23,%24,%25"
#define DNN_CUDA_NAMES_8 DNN_CUDA_NAMES_6 ",%26,%27,%28,%29,%30,%31,%32,%33"
#define DNN_CUDA_NAMES_9 DNN_CUDA_NAMES_8 ",%34,%35,%36,%37"
#define DNN_CUDA_NAMES_10 DNN_CUDA_NAMES_9 ",%38,%39,%40,%41"
#define DNN_CUDA_NAMES_12 DNN_CUDA_NAMES_10 ",%42,%43,%44,%45,%46,%47,%48,%49"
#define DNN_CUDA_NAMES_16 DNN_CUDA_NAMES_12 ",%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65"
#define DNN_CUDA_NAMES_24 DNN_CUDA_NAMES_16 ",%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81" \
    ",%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97"
#define DNN_CUDA_NAMES_32 DNN_CUDA_NAMES_24 ",%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,%112" \
    ",%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127,%128,%129"
#define DNN_CUDA_MULTIPLY(count, width, types, constraint, options)                                            \
    if constexpr (Count == (count)) {                                                                          \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #width types " {" DNN_CUDA_NAMES_##count "}, %0, %1, " \
                     options ";" : "+l"(rows), "+l"(columns), DNN_CUDA_TILES_##count(constraint));             \
    }
#define DNN_CUDA_MULTIPLY_ANY_WIDTH(...)                                                                       \
    DNN_CUDA_MULTIPLY(2, 16, __VA_ARGS__) DNN_CUDA_MULTIPLY(3, 24, __VA_ARGS__) DNN_CUDA_MULTIPLY(4, 32, __VA_ARGS__) \
    DNN_CUDA_MULTIPLY(6, 48, __VA_ARGS__) DNN_CUDA_MULTIPLY(8, 64, __VA_ARGS__) DNN_CUDA_MULTIPLY(9, 72, __VA_ARGS__) \
    DNN_CUDA_MULTIPLY(10, 80, __VA_ARGS__) DNN_CUDA_MULTIPLY(12, 96, __VA_ARGS__) DNN_CUDA_MULTIPLY(16, 128, __VA_ARGS__) \
    DNN_CUDA_MULTIPLY(24, 192, __VA_ARGS__) DNN_CUDA_MULTIPLY(32, 256, __VA_ARGS__)

/// Over two pieces of the depth. The factors are given by their descriptors.
template <class Input, class Tile, int Count>
__device__ void multiplyStep(Tile (&tiles)[Count], UInt64 rows, UInt64 columns) {
    if constexpr (kSame<Input, Half>) {
        DNN_CUDA_MULTIPLY_ANY_WIDTH("k16.f32.f16.f16", "+f", "1, 1, 1, 0, 0")
    } else if constexpr (kSame<Input, float>) {
        DNN_CUDA_MULTIPLY_ANY_WIDTH("k8.f32.tf32.tf32", "+f", "1, 1, 1")
    } else if constexpr (Signed<Input>) {
        DNN_CUDA_MULTIPLY_ANY_WIDTH("k32.s32.s8.s8", "+r", "1")
    } else {
        DNN_CUDA_MULTIPLY_ANY_WIDTH("k32.s32.u8.s8", "+r", "1")
    }
}

#define DNN_CUDA_MULTIPLY_HELD(count, width, held, adds)                                                       \
    if constexpr (Count == (count)) {                                                                          \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #width "k8.f32.tf32.tf32 {" DNN_CUDA_NAMES_##count    \
                     "}, {" held "}, %1, " adds ", 1, 1;" : "=l"(unused), "+l"(columns), DNN_CUDA_TILES_##count("+f") \
                     : "r"(rows[0]), "r"(rows[1]), "r"(rows[2]), "r"(rows[3]), "n"(int{Adds}));                \
    }

/// Likewise in TF32, with the rows in registers as PTX's m16n8k8 has them. Unless it `Adds`, it replaces the sums.
template <bool Adds = true, class Tile, int Count>
__device__ void multiplyHeldStep(Tile (&tiles)[Count], const Vec<unsigned, 4>& rows, UInt64 columns) {
    UInt64 unused;
    DNN_CUDA_MULTIPLY_HELD(2, 16, "%10,%11,%12,%13", "%14") DNN_CUDA_MULTIPLY_HELD(3, 24, "%14,%15,%16,%17", "%18")
    DNN_CUDA_MULTIPLY_HELD(4, 32, "%18,%19,%20,%21", "%22") DNN_CUDA_MULTIPLY_HELD(6, 48, "%26,%27,%28,%29", "%30")
    DNN_CUDA_MULTIPLY_HELD(8, 64, "%34,%35,%36,%37", "%38") DNN_CUDA_MULTIPLY_HELD(9, 72, "%38,%39,%40,%41", "%42")
    DNN_CUDA_MULTIPLY_HELD(10, 80, "%42,%43,%44,%45", "%46") DNN_CUDA_MULTIPLY_HELD(12, 96, "%50,%51,%52,%53", "%54")
    DNN_CUDA_MULTIPLY_HELD(16, 128, "%66,%67,%68,%69", "%70")
}
// clang-format on

/// It may start at any row of a slab, since the swizzle follows from the address.
__device__ inline UInt64 describeSlab(const Piece* slab) {
    constexpr UInt64 kSwizzle128 = 1ULL << 62;
    constexpr UInt64 kEightRowsApart = UInt64{8 * kSlabPieces} << 32;
    constexpr UInt64 kUnusedStride = 1ULL << 16;
    return kSwizzle128 | kEightRowsApart | kUnusedStride | (sharedAddress(slab) & 0x3ffffU) / sizeof(Piece);
}

/// These two go around products. Their factors and tiles may not be touched before they are done.
__device__ inline void openProducts() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commitProducts() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

/// Starts adding the product of two slabs, over their first Config::kSlabSteps steps.
template <class Config, class Tile, int Count>
__device__ void multiplySlabs(Tile (&tiles)[Count], const Piece* rows, const Piece* columns) {
    const UInt64 a = describeSlab(rows);
    const UInt64 b = describeSlab(columns);
    openProducts();
#pragma unroll
    for (int piece = 0; piece < 2 * Config::kSlabSteps; piece += 2)
        multiplyStep<typename Config::Input>(tiles, a + piece, b + piece);
    commitProducts();
}

/// Waits until all but the last `Pending` products are done with their slabs.
template <int Pending>
__device__ void awaitProducts() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving a read or write of the sums past this point. One that lands among the products makes
/// each of them wait for the last.
template <class Tile, int Count>
__device__ void fenceTiles(Tile (&tiles)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
        if constexpr (Float<typename Tile::Sum>) {  // NOLINT(bugprone-branch-clone): the constraints differ
            asm volatile("" : DNN_CUDA_TILE("+f", i)::"memory");
        } else {
            asm volatile("" : DNN_CUDA_TILE("+r", i)::"memory");
        }
    }
}

}  // namespace cv::dnn_cuda::kernels
