#pragma once

#include "product_epilogue.cuh"
#include "tensor_copy.cuh"
#include "warpgroup_math.cuh"

// The implicit GEMM of product.cuh for Hopper, where the copy engine stages both factors in shared memory.
// The warpgroups that share a part of the depth are a team, with rings of slabs and a barrier of their own.
// The depth is dealt slab by slab to the teams of a block, and of the Config::kSplits blocks of a cluster.
//
// Such products are bound by what L2 can deliver. So Config::kSharers blocks of a cluster, with the same columns and
// different rows, may read their weights once for all; each then keeps all of its weights.
namespace cv::dnn_cuda::kernels {

/// Config::Filter has no axes if the rows are those of a matrix, and two if they are windows over images.
template <class Config>
struct WarpgroupProductArguments {
    TensorMap weights, rows;
    ProductArguments<Config> product;
    Int64 slabs;
    Divisor slabsOfTap;
    Space<3> windows;
    SlidingAxis axes[Config::Filter::kSlots];
};

/// A team's slabs of one factor, each with a counter. Shared memory holds all teams' rings of weights, then their
/// rings of rows, then the counters in the same order.
template <int Stages, int Pieces>
class SlabRing {
public:
    __device__ SlabRing(Piece* slabs, UInt64* counters, int team)
        : slabs_(slabs + team * Stages * Pieces), counters_(counters + team * Stages) {}

    __device__ Piece* slab(unsigned round) const { return slabs_ + round % Stages * Pieces; }
    __device__ ArrivalCounter counter(unsigned round) const { return ArrivalCounter(counters_ + round % Stages); }

    /// Each of the team's first members sets up the stage of its own number.
    __device__ void open(int member, int rounds, int bytes) const {
        if (member >= min(Stages, rounds)) return;
        counter(member).reset();
        counter(member).expect(bytes);
    }

    __device__ const Piece* await(unsigned round) const {
        counter(round).await(static_cast<int>(round / Stages));
        return slab(round);
    }

private:
    Piece* slabs_;
    UInt64* counters_;
};

/// Keeps a team supplied with both factors. A slab never spans two taps: where a tap's channels end, its rows hold
/// zeros, which cancel the weights of the next tap.
template <class Config>
class SlabSupply {
    static constexpr int kTeam = Config::kWarpsM * kWarp;
    static constexpr int kTeams = Config::kSplits * Config::kWarpsK;
    static constexpr int kSlabDepth = kSlabPieces * Tiling<Config>::kPieceDepth;
    static constexpr int kWeightPieces = Tiling<Config>::kColumns * kSlabPieces;
    static constexpr int kWeightBytes = kWeightPieces * sizeof(Piece);
    static constexpr int kRowPieces = Tiling<Config>::kRows * kSlabPieces;
    static constexpr int kWeightSlabs = Config::kWarpsK * Config::kWeightStages;
    static constexpr int kFirstRowPiece = kWeightSlabs * kWeightPieces;
    static constexpr int kFirstCounterPiece = kFirstRowPiece + Config::kWarpsK * Config::kStages * kRowPieces;

public:
    /// A barrier of the block, or of the cluster, must follow.
    __device__ SlabSupply(const WarpgroupProductArguments<Config>& arguments, const Seat<Config>& seat)
        : arguments_(arguments),
          seat_(seat),
          member_(seat.lane * Config::kWarpsM + seat.warpM),
          team_(Config::kWarpsK > 1 ? uniform(seat.warpK) : 0),
          warpgroup_(uniform(seat.warpM * kTileRows / kWarpgroupRows)),
          firstSlab_(seat.split * Config::kWarpsK + team_),
          rounds_((static_cast<int>(arguments.slabs) - firstSlab_ + kTeams - 1) / kTeams),
          weights_(sharedMemory<Piece>(), counters(), team_),
          rows_(sharedMemory<Piece>() + kFirstRowPiece, counters() + kWeightSlabs, team_) {
        weights_.open(member_, rounds_, kWeightBytes);
        rows_.open(member_, rounds_, rowBytes());
        if (threadIdx.x == 0) arguments.rows.prefetch();
        if constexpr (Config::Filter::kRank > 0) {
            Coord<3> window;
            arguments.windows.template locate<0, 3>(seat.firstRow, window);
            origin_ = {static_cast<int>(window[0]), static_cast<int>(arguments.axes[0].origin(window[1])),
                       static_cast<int>(arguments.axes[1].origin(window[2]))};
        }
    }

    __device__ int rounds() const { return rounds_; }

    __device__ void requestFirstWeights() const {
        if (member_ < min(Config::kWeightStages, rounds_) && member_ % Config::kSharers == seat_.sharer)
            requestWeights(member_);
    }

    __device__ void requestFirstRows() const {
        if (member_ < min(Config::kStages, rounds_)) requestRows(member_);
    }

    __device__ const Piece* awaitWeights(int round) const { return weights_.await(round); }

    /// Those of this warpgroup.
    __device__ const Piece* awaitRows(int round) const {
        return rows_.await(round) + warpgroup_ * (kWarpgroupRows * kSlabPieces);
    }

    /// By all of the team, once they are done with that round.
    __device__ void refill(int round) const {
        const int ahead = round + Config::kStages;
        if (ahead >= rounds_) return;
        asm volatile("bar.sync %0, %1;" ::"r"(1 + team_), "n"(kTeam) : "memory");
        if (member_ == 0) {
            rows_.counter(ahead).expect(rowBytes());
            requestRows(ahead);
        } else if (member_ == 1 && Config::kSharers == 1) {
            weights_.counter(ahead).expect(kWeightBytes);
            requestWeights(ahead);
        }
    }

private:
    struct Depth {
        int tap, channel;
    };

    /// Shows the compiler that a warp agrees on a value, so that what follows from it needs no thread's registers.
    __device__ static int uniform(int value) { return __shfl_sync(kAllLanes, value, 0); }

    __device__ static UInt64* counters() {
        return reinterpret_cast<UInt64*>(sharedMemory<Piece>() + kFirstCounterPiece);
    }

    __device__ int rowBytes() const {
        return static_cast<int>(arguments_.product.rowsOfBlock * (kSlabPieces * sizeof(Piece)));
    }

    __device__ Depth depthOf(int round) const {
        Index slab = round * kTeams + firstSlab_;
        if constexpr (Config::Filter::kCount == 1) return {0, static_cast<int>(slab) * kSlabDepth};
        const auto channel = static_cast<int>(arguments_.slabsOfTap.divide(slab)) * kSlabDepth;
        return {static_cast<int>(slab), channel};
    }

    __device__ void requestWeights(int round) const {
        constexpr unsigned kEveryFirstSplit =
            ((1U << Config::kSharers * Config::kSplits) - 1) / ((1U << Config::kSplits) - 1);
        const auto [tap, channel] = depthOf(round);
        const int k = tap * static_cast<int>(arguments_.product.channels.value()) + channel;
        const auto column = static_cast<int>(seat_.firstColumn);
        if constexpr (Config::kSharers == 1) {
            arguments_.weights.copyBox(weights_.slab(round), weights_.counter(round), k, column);
        } else {
            arguments_.weights.broadcastBox(weights_.slab(round), weights_.counter(round), k, column,
                                            kEveryFirstSplit << seat_.split);
        }
    }

    __device__ void requestRows(int round) const {
        const auto [tap, channel] = depthOf(round);
        if constexpr (Config::Filter::kRank == 0) {
            arguments_.rows.copyBox(rows_.slab(round), rows_.counter(round), channel, static_cast<int>(seat_.firstRow));
        } else {
            const auto within = Config::Filter::locate(tap);
            arguments_.rows.copyTaps(rows_.slab(round), rows_.counter(round), channel, origin_,
                                     {static_cast<unsigned short>(arguments_.axes[0].reach(within[0])),
                                      static_cast<unsigned short>(arguments_.axes[1].reach(within[1]))});
        }
    }

    const WarpgroupProductArguments<Config>& arguments_;
    const Seat<Config>& seat_;
    int member_;  ///< neighbours are in different warps, so that they ask for their slabs at the same time
    int team_, warpgroup_, firstSlab_, rounds_;
    SlabRing<Config::kWeightStages, kWeightPieces> weights_;
    SlabRing<Config::kStages, kRowPieces> rows_;
    Vec<int, 3> origin_ = {};
};

template <class Config, class Body>
__device__ void warpgroupProduct(const WarpgroupProductArguments<Config>& arguments, const Body& body) {
    constexpr bool kClustered = Config::kSharers * Config::kSplits > 1;
    const Seat<Config> seat(arguments.product, body.space);
    const SlabSupply<Config> supply(arguments, seat);
    ProductEpilogue<Config, Body> epilogue(body, seat);
    if constexpr (kClustered) arriveInCluster();
    if constexpr (Config::kSharers > 1) awaitCluster();
    if constexpr (Config::kConstantWeights) supply.requestFirstWeights();
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadConstants();
    if constexpr (kClustered && Config::kSharers == 1) awaitCluster();
    if constexpr (!kClustered) __syncthreads();

    awaitPrevious();
    supply.requestFirstRows();
    if constexpr (!Config::kConstantWeights) supply.requestFirstWeights();
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadVariables();

    WarpgroupTile tiles[1][Config::kTilesN];
#pragma unroll 1
    for (int round = 0; round < supply.rounds(); ++round) {
        const Piece* const weights = supply.awaitWeights(round);
        multiplySlabs(tiles[0], supply.awaitRows(round), weights);
        if constexpr (Config::kRefills) {
            awaitProducts<1>();
            if (round > 0) supply.refill(round - 1);
        }
    }
    awaitTiles(tiles[0]);
    epilogue.finish(tiles);
}

}  // namespace cv::dnn_cuda::kernels
