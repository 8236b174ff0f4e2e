#pragma once

#include "async_copy.cuh"
#include "product_epilogue.cuh"
#include "warpgroup_math.cuh"

// The implicit GEMM of product.cuh for Hopper, where tiles are large enough to repay staging both factors in shared
// memory. The warpgroups that share a part of the depth are a team, with rings of slabs and a barrier of their own.
// The depth is dealt slab by slab to the teams of a block, and of the Config::kSplits blocks of a cluster.
//
// Such products are bound by what L2 can deliver. So Config::kSharers blocks of a cluster, with the same columns and
// different rows, may read their weights once for all; each then keeps all of its weights.
namespace cv::dnn_cuda::kernels {

/// The copy engine's description of the weights, as (columns, depth), cut into the slabs of one block.
struct alignas(64) TensorMap {
    UInt64 opaque[16];
};

template <class Config>
struct WarpgroupProductArguments {
    TensorMap weights;
    ProductArguments<Config> product;
};

/// Shared memory holds all teams' slabs of weights, then their slabs of rows, then a counter for each of the former.
template <class Config>
struct Slabs {
    using Sizes = Tiling<Config>;
    static constexpr int kDepth = kSlabPieces * Sizes::kPieceDepth;
    static constexpr int kRoundDepth = Config::kSplits * Config::kWarpsK * kDepth;
    static constexpr int kTeam = Config::kWarpsM * kWarp;
    static constexpr int kWeightPieces = Sizes::kColumns * kSlabPieces;
    static constexpr int kRowPieces = Sizes::kRows * kSlabPieces;
    static constexpr int kFirstRowPiece = Config::kWarpsK * Config::kWeightStages * kWeightPieces;
    static constexpr int kFirstCounterPiece = kFirstRowPiece + Config::kWarpsK * Config::kStages * kRowPieces;

    __device__ static int roundsOf(Index depth) { return static_cast<int>((depth - 1) / kRoundDepth) + 1; }
    __device__ static Index depthAt(const Seat<Config>& seat, int round) {
        return static_cast<Index>(round) * kRoundDepth + (seat.split * Config::kWarpsK + seat.warpK) * kDepth;
    }
};

/// A team's weights, brought by the copy engine, which fills what lies beyond them with zeros.
template <class Config>
class WeightSlabs {
    using Layout = Slabs<Config>;

public:
    __device__ WeightSlabs(const TensorMap& map, const Seat<Config>& seat, int rounds)
        : map_(map), seat_(seat), rounds_(rounds), member_(static_cast<int>(threadIdx.x % Layout::kTeam)) {
        if (member_ >= Config::kWeightStages) return;
        counter(member_).reset();
        if (member_ < rounds) counter(member_).expect(kBytes);
    }

    /// The first rounds, once every block that they go to has its counters.
    __device__ void requestFirst() const {
        if (member_ < min(Config::kWeightStages, rounds_) && member_ % Config::kSharers == seat_.sharer)
            request(member_);
    }

    /// Once the team is done with the round before this one.
    __device__ void requestAhead(int round) const {
        const int ahead = round - 1 + Config::kWeightStages;
        if (Config::kSharers > 1 || member_ != 0 || round == 0 || ahead >= rounds_) return;
        counter(ahead).expect(kBytes);
        request(ahead);
    }

    __device__ const Piece* await(int round) const {
        counter(round).await(round / Config::kWeightStages);
        return slab(round);
    }

private:
    static constexpr int kBytes = Layout::kWeightPieces * sizeof(Piece);

    __device__ int stage(unsigned round) const {
        return seat_.warpK * Config::kWeightStages + static_cast<int>(round % Config::kWeightStages);
    }
    __device__ Piece* slab(int round) const { return sharedMemory<Piece>() + stage(round) * Layout::kWeightPieces; }
    __device__ ArrivalCounter counter(int round) const {
        return ArrivalCounter(reinterpret_cast<UInt64*>(sharedMemory<Piece>() + Layout::kFirstCounterPiece) +
                              stage(round));
    }

    __device__ void request(int round) const {
        const auto k = static_cast<int>(Layout::depthAt(seat_, round));
        const auto column = static_cast<int>(seat_.firstColumn);
        if constexpr (Config::kSharers == 1) {
            asm volatile(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
                "[%4];" ::"r"(sharedAddress(slab(round))),
                "l"(&map_), "r"(k), "r"(column), "r"(counter(round).address())
                : "memory");
        } else {
            constexpr unsigned kEveryFirstSplit =
                ((1U << Config::kSharers * Config::kSplits) - 1) / ((1U << Config::kSplits) - 1);
            asm volatile(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], "
                "[%1, {%2, %3}], [%4], %5;" ::"r"(sharedAddress(slab(round))),
                "l"(&map_), "r"(k), "r"(column), "r"(counter(round).address()),
                "h"(static_cast<unsigned short>(kEveryFirstSplit << seat_.split))
                : "memory");
        }
    }

    const TensorMap& map_;
    const Seat<Config>& seat_;
    int rounds_, member_;
};

/// A team's rows, gathered piece by piece. Those past the block's last stay as they are: their sums are never stored.
template <class Config>
class RowSlabs {
    using Layout = Slabs<Config>;
    static constexpr int kRowsPerPass = Layout::kTeam / kSlabPieces;
    static constexpr int kOwnRows = Tiling<Config>::kRows / kRowsPerPass;
    using Locator = RowLocator<Config, kOwnRows>;

public:
    __device__ RowSlabs(const ProductArguments<Config>& arguments, const Seat<Config>& seat,
                        const Space<Config::kRank>& space)
        : arguments_(arguments),
          seat_(seat),
          row_(static_cast<int>(threadIdx.x % Layout::kTeam / kSlabPieces)),
          piece_(static_cast<int>(threadIdx.x % kSlabPieces)),
          locator_(arguments, seat, space, row_, kRowsPerPass) {}

    __device__ void request(int round) const {
        constexpr Caching kCaching = Config::Window::kCount > 1 ? Caching::L1 : Caching::L2;
        constexpr bool kWholeRounds = Config::kConstantWeights && Config::kDepth % Layout::kRoundDepth == 0;
        if (round < Layout::roundsOf(arguments_.depth())) {
            Index offsets[kOwnRows];
            locator_.template locate<kWholeRounds>(Layout::depthAt(seat_, round) + piece_ * Tiling<Config>::kPieceDepth,
                                                   offsets);
#pragma unroll
            for (int i = 0; i < kOwnRows; ++i) {
                const bool inside = (kWholeRounds && Config::Window::kRank == 0) || offsets[i] != Locator::kPadding;
                if (row_ + i * kRowsPerPass >= seat_.rowCount) continue;
                copyAsync<kCaching>(slab(round) + slabSlot(row_, piece_) + i * Layout::kTeam,
                                    arguments_.input.data + (inside ? offsets[i] : 0), inside ? sizeof(Piece) : 0);
            }
        }
        commitCopies();
    }

    /// This warpgroup's rows. The whole team has then left the round before.
    template <int RoundsAhead>
    __device__ const Piece* await(int round) const {
        awaitCopies<RoundsAhead - 1>();
        publishSlabs();
        asm volatile("bar.sync %0, %1;" ::"r"(1 + seat_.warpK), "n"(Layout::kTeam) : "memory");
        return slab(round) + seat_.warpM * kTileRows / kWarpgroupRows * (kWarpgroupRows * kSlabPieces);
    }

private:
    __device__ Piece* slab(unsigned round) const {
        return sharedMemory<Piece>() + Layout::kFirstRowPiece +
               (seat_.warpK * Config::kStages + round % Config::kStages) * Layout::kRowPieces;
    }

    const ProductArguments<Config>& arguments_;
    const Seat<Config>& seat_;
    int row_, piece_;
    Locator locator_;
};

template <class Config, class Body>
__device__ void warpgroupProduct(const WarpgroupProductArguments<Config>& arguments, const Body& body) {
    constexpr int kRoundsAhead = Config::kRefills ? Config::kStages - 1 : Config::kStages;
    constexpr bool kClustered = Config::kSharers * Config::kSplits > 1;
    const Seat<Config> seat(arguments.product, body.space);
    const int rounds = Slabs<Config>::roundsOf(arguments.product.depth());
    const WeightSlabs<Config> weights(arguments.weights, seat, rounds);
    ProductEpilogue<Config, Body> epilogue(body, seat);
    if constexpr (kClustered) arriveInCluster();
    if constexpr (Config::kSharers > 1) awaitCluster();
    if constexpr (Config::kConstantWeights) weights.requestFirst();
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadConstants();
    const RowSlabs<Config> rows(arguments.product, seat, body.space);
    if constexpr (kClustered && Config::kSharers == 1) awaitCluster();

    awaitPrevious();
    if constexpr (!Config::kConstantWeights) weights.requestFirst();
#pragma unroll
    for (int round = 0; round < kRoundsAhead; ++round) rows.request(round);
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadVariables();

    WarpgroupTile tiles[1][Config::kTilesN];
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
        const Piece* const ownRows = rows.template await<kRoundsAhead>(round);
        multiplySlabs(tiles[0], ownRows, weights.await(round));
        if constexpr (Config::kRefills) {
            weights.requestAhead(round);
            rows.request(round + kRoundsAhead);
        } else {
            commitCopies();
        }
        awaitSlabs();
    }
    epilogue.finish(tiles);
}

}  // namespace cv::dnn_cuda::kernels
