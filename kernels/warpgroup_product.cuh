#pragma once

#include "product_epilogue.cuh"
#include "row_sources.cuh"
#include "split_slabs.cuh"

// The implicit GEMM of product.cuh for Hopper, where the copy engine stages both factors in shared memory.
// The warpgroups that share a part of the depth are a team, with rings of slabs and a barrier of their own.
// The depth is dealt load by load to the teams of a block, and of the Config::kSplits blocks of a cluster.
//
// Such products are bound by what L2 can deliver. So Config::kSharers blocks of a cluster, with the same columns and
// different rows, may read their weights once for all; each then keeps all of its weights.
namespace cv::dnn_cuda::kernels {

/// Config::Filter has no axes if the rows are those of a matrix, and two if they are windows over images.
template <class Config>
struct WarpgroupProductArguments {
    TensorMap weights, rows;
    ProductArguments<Config> product;
    Int64 loads;  ///< of rows, over the whole depth
    Int64 bytesOfLoad;
    Divisor slabsOfTap;
    RowSourceArguments<Config> source;
};

struct Depth {
    int tap, channel;
};

/// Where in the depth a load of rows lies, at one of the taps that it serves.
template <class Config>
__device__ Depth depthOf(const WarpgroupProductArguments<Config>& arguments, Index load, int tap) {
    constexpr int kSlabDepth = kSlabPieces * Tiling<Config>::kPieceDepth;
    if constexpr (Config::Filter::kCount == Config::Rows::kTaps) return {tap, static_cast<int>(load) * kSlabDepth};
    const auto channel = static_cast<int>(arguments.slabsOfTap.divide(load)) * kSlabDepth;
    return {static_cast<int>(load), channel};
}

/// Shows the compiler that a warp agrees on a value, so that what follows from it needs no thread's registers.
__device__ inline int uniform(int value) { return __shfl_sync(kAllLanes, value, 0); }

template <int Threads>
__device__ void meetTeam(int team) {
    asm volatile("bar.sync %0, %1;" ::"r"(1 + team), "n"(Threads) : "memory");
}

/// A team's slabs of one factor, each with a counter. Shared memory holds all teams' rings of weights, then their
/// rings of rows, then in FP32 the weights' tails, then the counters of the first two.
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
    using Rows = Config::Rows;
    static constexpr int kTeam = Config::kWarpsM * kWarp;
    static constexpr int kTeams = Config::kSplits * Config::kWarpsK;
    static constexpr int kWeightPieces = Tiling<Config>::kColumns * kSlabPieces;
    static constexpr int kWeightBytes = kWeightPieces * sizeof(Piece);
    static constexpr int kRowPieces = Config::kStageRows * kSlabPieces;
    static constexpr int kWeightSlabs = Config::kWarpsK * Config::kWeightStages;
    static constexpr int kFirstRowPiece = kWeightSlabs * kWeightPieces;
    static constexpr int kFirstTailPiece = kFirstRowPiece + Config::kWarpsK * Config::kRowStages * kRowPieces;
    static constexpr int kFirstCounterPiece = kFirstTailPiece + Config::kWarpsK * Config::kTailStages * kWeightPieces;

public:
    /// With a known number of rounds, no ring's place needs computing.
    static constexpr bool kEven = Config::kLoads > 0 && Config::kLoads % kTeams == 0;
    static constexpr int kUnroll = kEven && Config::kLoads / kTeams * Rows::kTaps <= 18 ? 18 : 1;

    /// A barrier of the block, or of the cluster, must come before the first wait.
    __device__ SlabSupply(const WarpgroupProductArguments<Config>& arguments, const Rows& seat)
        : arguments_(arguments),
          seat_(seat),
          member_(seat.lane * (Config::kWarpsM / 2) + seat.warpM / 2),
          team_(Config::kWarpsK > 1 ? uniform(seat.warpK) : 0),
          warpgroup_(uniform(seat.warpM * kTileRows / kWarpgroupRows)),
          firstLoad_(seat.split * Config::kWarpsK + team_),
          loads_(kEven ? Config::kLoads / kTeams
                       : (static_cast<int>(arguments.loads) - firstLoad_ + kTeams - 1) / kTeams),
          weights_(sharedMemory<Piece>(), counters(), team_),
          rows_(sharedMemory<Piece>() + kFirstRowPiece, counters() + kWeightSlabs, team_) {
        if (threadIdx.x == 0) arguments.rows.prefetch();
        if (bringsRows()) {
            rows_.open(member_, loads_, rowBytes());
        } else {
            weights_.open(member_, rounds(), kWeightBytes);
        }
    }

    __device__ int rounds() const { return loads_ * Rows::kTaps; }

    /// Every other warp asks for rows, and the rest for weights.
    __device__ bool bringsRows() const { return seat_.warpM % 2 == 0; }

    __device__ void requestFirstWeights() const {
        if (member_ < min(Config::kWeightStages, rounds()) && member_ % Config::kSharers == seat_.sharer)
            requestWeights(member_);
    }

    __device__ void requestFirstRows() const {
        if (member_ < min(Config::kRowStages, loads_)) requestRows(member_);
    }

    __device__ const Piece* awaitWeights(int round) const { return weights_.await(round); }
    __device__ const Piece* weights(int round) const { return weights_.slab(round); }

    __device__ Piece* tails(unsigned round) const {
        return sharedMemory<Piece>() + kFirstTailPiece +
               (team_ * Config::kTailStages + round % Config::kTailStages) * kWeightPieces;
    }

    /// Whether it holds for all of the team.
    __device__ bool meetAndAgree(bool holds) const {
        int all = 0;
        asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; bar.red.and.pred p, %2, %3, p; selp.s32 %0, 1, 0, p; }"
                     : "=r"(all)
                     : "r"(int{holds}), "r"(1 + team_), "n"(kTeam)
                     : "memory");
        return uniform(all) != 0;
    }

    /// Those of this warpgroup.
    __device__ const Piece* awaitRows(unsigned round) const {
        const unsigned load = round / Rows::kTaps;
        const unsigned tap = round % Rows::kTaps;
        return (tap == 0 ? rows_.await(load) : rows_.slab(load)) +
               (warpgroup_ * kWarpgroupRows + seat_.rowOfTap(tap)) * kSlabPieces;
    }

    /// By all of the team, once they are done with that round. Unless it `Meets`, they have met since.
    template <bool Meets = true>
    __device__ void refill(unsigned round) const {
        const int load = round / Rows::kTaps + Config::kRowStages;
        const int slab = round + Config::kWeightStages;
        const bool wantsRows = round % Rows::kTaps == Rows::kTaps - 1 && load < loads_;
        const bool wantsWeights = Config::kSharers == 1 && slab < rounds();
        if (!wantsRows && !wantsWeights) return;
        if constexpr (Meets) meetTeam<kTeam>(team_);
        if (member_ != 0) return;
        if (bringsRows() && wantsRows) {
            rows_.counter(load).expect(rowBytes());
            requestRows(load);
        } else if (!bringsRows() && wantsWeights) {
            weights_.counter(slab).expect(kWeightBytes);
            requestWeights(slab);
        }
    }

private:
    __device__ static UInt64* counters() {
        return reinterpret_cast<UInt64*>(sharedMemory<Piece>() + kFirstCounterPiece);
    }

    __device__ int rowBytes() const { return static_cast<int>(arguments_.bytesOfLoad); }

    __device__ Depth depthAt(unsigned round) const {
        return depthOf(arguments_, static_cast<int>(round / Rows::kTaps) * kTeams + firstLoad_, round % Rows::kTaps);
    }

    __device__ void requestWeights(int round) const {
        constexpr unsigned kEveryFirstSplit =
            ((1U << Config::kSharers * Config::kSplits) - 1) / ((1U << Config::kSplits) - 1);
        const auto [tap, channel] = depthAt(round);
        const int k = tap * static_cast<int>(arguments_.product.channels.value()) + channel;
        const auto column = static_cast<int>(seat_.firstColumn);
        if constexpr (Config::kSharers == 1) {
            arguments_.weights.copyBox(weights_.slab(round), weights_.counter(round), k, column);
        } else {
            arguments_.weights.broadcastBox(weights_.slab(round), weights_.counter(round), k, column,
                                            kEveryFirstSplit << seat_.split);
        }
    }

    __device__ void requestRows(int load) const {
        const auto [tap, channel] = depthAt(load * Rows::kTaps);
        seat_.request(arguments_.rows, rows_.slab(load), rows_.counter(load), tap, channel);
    }

    const WarpgroupProductArguments<Config>& arguments_;
    const Rows& seat_;
    int member_;  ///< among those with its job; neighbours are in different warps, and so ask at the same time
    int team_, warpgroup_, firstLoad_, loads_;
    SlabRing<Config::kWeightStages, kWeightPieces> weights_;
    SlabRing<Config::kRowStages, kRowPieces> rows_;
};

/// Of this warp's rows in its warpgroup's slab. Neighbouring rows start with different halves, and so other banks.
template <class Config>
__device__ void addMoments(RowMoments<Config>& moments, const Piece* slab, const Seat<Config>& seat) {
    const int row = seat.warpM * kTileRows % kWarpgroupRows + seat.lane / kPiecesPerChunk;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const int piece = seat.lane % kSlabPieces ^ i / 2 * kPiecesPerChunk;
        moments.add(i % 2, slab[(row + i % 2 * (kTileRows / 2)) * kSlabPieces + piece]);
    }
}

template <class Config>
__device__ void addSlabs(typename Config::Tile (&tiles)[Config::kTilesN], RowMoments<Config>& moments,
                         const SlabSupply<Config>& supply, const Seat<Config>& seat) {
    fenceTiles(tiles);
#pragma unroll SlabSupply < Config> ::kUnroll
    for (int round = 0; round < supply.rounds(); ++round) {
        const Piece* const weights = supply.awaitWeights(round);
        const Piece* const rows = supply.awaitRows(round);
        multiplySlabs<Config>(tiles, rows, weights);
        if constexpr (Config::kTakesMoments) addMoments(moments, rows, seat);
        if constexpr (Config::kRefills) {
            awaitProducts<1>();
            if (round > 0) supply.refill(round - 1);
        }
    }
    awaitProducts<0>();
    fenceTiles(tiles);
}

template <class Config, class Body>
__device__ void warpgroupProduct(const WarpgroupProductArguments<Config>& arguments, const Body& body) {
    constexpr bool kClustered = Config::kSharers * Config::kSplits > 1;
    const typename Config::Rows seat(arguments.product, arguments.source, body.space, Seat<Config>::clusterIndex());
    const SlabSupply<Config> supply(arguments, seat);
    ProductEpilogue<Config, Body, typename Config::Rows> epilogue(body, seat);
    if constexpr (kClustered) arriveInCluster();

    // A block that found no room beside the previous kernel starts late. Its rows must then not queue behind all of
    // its weights, so those who bring them do nothing else first.
    if (supply.bringsRows()) {
        awaitPrevious();
        supply.requestFirstRows();
    }
    if constexpr (Config::kSharers > 1) awaitCluster();
    if constexpr (!Config::kConstantWeights) awaitPrevious();
    if (!supply.bringsRows()) supply.requestFirstWeights();
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadConstants();
    if constexpr (kClustered && Config::kSharers == 1) awaitCluster();
    awaitPrevious();
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadVariables();
    if constexpr (!kClustered) __syncthreads();

    typename Config::Tile tiles[1][Config::kTilesN];
    RowMoments<Config> moments;
    if constexpr (Config::kTailStages > 0) {
        addSplitSlabs<Config>(tiles[0], supply);
    } else {
        addSlabs<Config>(tiles[0], moments, supply, seat);
    }
    epilogue.finish(tiles, moments);
}

}  // namespace cv::dnn_cuda::kernels
