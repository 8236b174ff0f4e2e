#pragma once

#include "async_copy.cuh"
#include "product_epilogue.cuh"
#include "warpgroup_math.cuh"

// The implicit GEMM of product.cuh for Hopper, where tiles are large enough to repay staging both factors in shared
// memory. The warpgroups that share a part of the depth are a team, with a ring of stages and a barrier of its own.
// The depth is dealt slab by slab to the teams of a block, and of the Config::kSplits blocks of a cluster.
namespace cv::dnn_cuda::kernels {

template <class Config>
using WarpgroupProductArguments = ProductArguments<Config>;

template <class Config>
class SlabRing {
    using Sizes = Tiling<Config>;
    static constexpr int kTeam = Config::kWarpsM * kWarp;
    static constexpr int kLinesPerPass = kTeam / kSlabPieces;
    static constexpr int kOwnRows = Sizes::kRows / kLinesPerPass;
    static constexpr int kOwnColumns = (Sizes::kColumns + kLinesPerPass - 1) / kLinesPerPass;
    static constexpr int kStagePieces = (Sizes::kRows + Sizes::kColumns) * kSlabPieces;
    static constexpr int kRoundDepth = Config::kSplits * Sizes::kRoundDepth;
    static constexpr bool kWholeRounds = Config::kConstantWeights && Config::kDepth % kRoundDepth == 0;
    using Locator = RowLocator<Config, kOwnRows>;

public:
    __device__ SlabRing(const ProductArguments<Config>& arguments, const Seat<Config>& seat,
                        const Space<Config::kRank>& space)
        : arguments_(arguments),
          seat_(seat),
          line_(static_cast<int>(threadIdx.x % kTeam / kSlabPieces)),
          slot_(slabSlot(line_, static_cast<int>(threadIdx.x % kSlabPieces))),
          firstDepth_(((seat.split * Config::kWarpsK + seat.warpK) * kSlabPieces +
                       static_cast<int>(threadIdx.x % kSlabPieces)) *
                      Sizes::kPieceDepth),
          locator_(arguments, seat, space, line_, kLinesPerPass) {
#pragma unroll
        for (int i = 0; i < kOwnColumns; ++i) {
            Coord<Config::kRank> at = seat.group;
            at[Config::kRank - 1] =
                min(seat.firstColumn + line_ + i * kLinesPerPass, space.extents[Config::kRank - 1].value() - 1);
            columns_[i] = arguments.weights.data + arguments.weights.offset(at);
        }
    }

    __device__ int rounds() const { return static_cast<int>((arguments_.depth() - 1) / kRoundDepth) + 1; }

    /// Starts the block's weights on their way from DRAM to L2. One block of a column of blocks is enough.
    __device__ void prefetchWeights() const {
        if (seat_.firstRow != 0 || firstDepth_ != 0) return;
        const auto bytes = static_cast<unsigned>((arguments_.depth() * sizeof(Half) + sizeof(Piece) - 1) /
                                                 sizeof(Piece) * sizeof(Piece));
#pragma unroll
        for (int i = 0; i < kOwnColumns; ++i) {
            if (hasColumn(i)) asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(columns_[i]), "r"(bytes));
        }
    }

    __device__ void requestWeights(int round) const {
        if (round >= rounds()) return;
        const Index k = depthAt(round);
        const int bytes = kWholeRounds ? static_cast<int>(sizeof(Piece)) : bytesOfPiece<Half>(arguments_.depth() - k);
#pragma unroll
        for (int i = 0; i < kOwnColumns; ++i) {
            if (hasColumn(i)) copyAsync(columns(round) + slot_ + i * kTeam, columns_[i] + (bytes > 0 ? k : 0), bytes);
        }
    }

    /// Rows past the block's last stay as they are: their sums are never stored.
    __device__ void requestRows(int round) const {
        constexpr Caching kCaching = Config::Window::kCount > 1 ? Caching::L1 : Caching::L2;
        if (round >= rounds()) return;
        Index offsets[kOwnRows];
        locator_.template locate<kWholeRounds>(depthAt(round), offsets);
#pragma unroll
        for (int i = 0; i < kOwnRows; ++i) {
            const bool inside = offsets[i] != Locator::kPadding;
            if (line_ + i * kLinesPerPass >= seat_.rowCount) continue;
            copyAsync<kCaching>(rows(round) + slot_ + i * kTeam, arguments_.input.data + (inside ? offsets[i] : 0),
                                inside ? sizeof(Piece) : 0);
        }
    }

    __device__ void synchronizeTeam() const {
        asm volatile("bar.sync %0, %1;" ::"r"(1 + seat_.warpK), "n"(kTeam) : "memory");
    }

    __device__ Piece* rows(int round) const {
        return sharedMemory<Piece>() +
               (seat_.warpK * Config::kStages + static_cast<unsigned>(round) % Config::kStages) * kStagePieces;
    }
    __device__ Piece* columns(int round) const { return rows(round) + Sizes::kRows * kSlabPieces; }

private:
    __device__ Index depthAt(int round) const { return static_cast<Index>(round) * kRoundDepth + firstDepth_; }
    __device__ bool hasColumn(int i) const {
        return (i + 1) * kLinesPerPass <= Sizes::kColumns || line_ + i * kLinesPerPass < Sizes::kColumns;
    }

    const ProductArguments<Config>& arguments_;
    const Seat<Config>& seat_;
    int line_, slot_, firstDepth_;
    Locator locator_;
    const Half* columns_[kOwnColumns];
};

template <class Config, class Body>
__device__ void warpgroupProduct(const ProductArguments<Config>& arguments, const Body& body) {
    constexpr int kRoundsAhead = Config::kRefills ? Config::kStages - 1 : Config::kStages;
    const Seat<Config> seat(arguments, body.space);
    const SlabRing<Config> ring(arguments, seat, body.space);
    if constexpr (Config::kConstantWeights) {
#pragma unroll
        for (int round = 0; round < kRoundsAhead; ++round) ring.requestWeights(round);
        if constexpr (Config::kRefills) ring.prefetchWeights();
    }
    ProductEpilogue<Config, Body> epilogue(body, seat);
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadConstants();

    awaitPrevious();
#pragma unroll
    for (int round = 0; round < kRoundsAhead; ++round) {
        if constexpr (!Config::kConstantWeights) ring.requestWeights(round);
        ring.requestRows(round);
        commitCopies();
    }
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadVariables();

    WarpgroupTile tiles[1][Config::kTilesN];
    const int ownRows = seat.warpM * kTileRows / kWarpgroupRows * kWarpgroupRows;
#pragma unroll 1
    for (int round = 0; round < ring.rounds(); ++round) {
        awaitCopies<kRoundsAhead - 1>();
        publishSlabs();
        ring.synchronizeTeam();
        multiplySlabs(tiles[0], ring.rows(round) + ownRows * kSlabPieces, ring.columns(round));
        if constexpr (Config::kRefills) {
            ring.requestWeights(round + kRoundsAhead);
            ring.requestRows(round + kRoundsAhead);
        }
        commitCopies();
        awaitSlabs();
    }
    epilogue.finish(tiles);
}

}  // namespace cv::dnn_cuda::kernels
