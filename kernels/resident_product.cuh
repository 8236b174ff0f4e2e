#pragma once

#include "register_epilogue.cuh"
#include "warpgroup_product.cuh"

// A warpgroup product for many rows and few weights, where starting a block and finishing it would take longer than
// its multiplications. A block stays, with all weights of its columns in shared memory. Each of its Config::kTeams
// teams takes tile after tile at its own pace, so that one multiplies while others store or wait for their rows.
namespace cv::dnn_cuda::kernels {

template <class Config>
using ResidentProductArguments = WarpgroupProductArguments<Config>;

/// Shared memory holds the weights, then each team's ring of rows, then the counters in the same order.
template <class Config>
class Team {
    using Rows = Config::Rows;
    static constexpr int kThreads = Config::kWarpsM * kWarp;
    static constexpr int kLoads = Config::kLoads;  ///< of a tile
    static constexpr int kWeightPieces = Tiling<Config>::kColumns * kSlabPieces;
    static constexpr int kRowPieces = Config::kStageRows * kSlabPieces;
    static constexpr int kFirstRowPiece = Config::kWeightStages * kWeightPieces;
    static constexpr int kFirstCounterPiece = kFirstRowPiece + Config::kTeams * Config::kRowStages * kRowPieces;

public:
    /// A barrier of the block must follow.
    __device__ Team(const ResidentProductArguments<Config>& arguments, const Space<Config::kRank>& space)
        : arguments_(arguments),
          space_(space),
          team_(uniform(static_cast<int>(threadIdx.x / kThreads))),
          warpgroup_(uniform(static_cast<int>(threadIdx.x % kThreads / (4 * kWarp)))),
          ring_(sharedMemory<Piece>() + kFirstRowPiece, counters() + 1, team_) {
        auto block = static_cast<Index>(blockIdx.x);
        auto blocks = static_cast<Index>(gridDim.x);
        columnBlock_ = arguments.product.columnBlocks.divide(block);
        arguments.product.columnBlocks.divide(blocks);
        firstTile_ = team_ * blocks + block;
        tileStep_ = Config::kTeams * blocks;
        if (member() < Config::kRowStages) ring_.counter(member()).reset();
        if (threadIdx.x != 0) return;
        weightCounter().reset();
        weightCounter().expect(kFirstRowPiece * sizeof(Piece));
        arguments.rows.prefetch();
    }

    /// In the order that RegisterEpilogue needs. The map shows the columns as an image that is `Width` wide, and a tile
    /// takes a pair of them from each of four of its lines.
    template <int Width>
    __device__ void requestWeights() const {
        constexpr int kTiles = Config::kWeightStages * Config::kTilesN;
        // Neighbours are in different warps, and so ask at the same time.
        const unsigned first = threadIdx.x % kWarp * (Config::kThreads / kWarp) + threadIdx.x / kWarp;
        for (unsigned i = first; i < kTiles; i += Config::kThreads) {
            const unsigned round = i / Config::kTilesN;
            const int tile = i % Config::kTilesN;
            const auto [tap, channel] = depthOf(arguments_, round / Rows::kTaps, round % Rows::kTaps);
            const int line = static_cast<int>(columnBlock_) * Tiling<Config>::kColumns / Width + 2 * tile / Width * 4;
            arguments_.weights.copyPatch(weights(round) + tile * kTileColumns * kSlabPieces, weightCounter(),
                                         tap * static_cast<int>(arguments_.product.channels.value()) + channel,
                                         {0, line, 2 * tile % Width});
        }
    }

    __device__ void start() const {
        if (member() < Config::kRowStages) requestRows(member());
        weightCounter().await(0);
    }

    /// These count the team's own tiles.
    __device__ bool hasTile(unsigned turn) const { return tileOf(turn) < arguments_.product.rowBlocks.value(); }

    __device__ Rows rowsOf(unsigned turn) const {
        const Index block = tileOf(turn) * arguments_.product.columnBlocks.value() + columnBlock_;
        return {arguments_.product, arguments_.source, space_, block};
    }

    __device__ void multiply(unsigned turn, const Rows& rows, typename Config::Tile (&tiles)[Config::kTilesN],
                             RowMoments<Config>& moments) const {
        fenceTiles(tiles);
#pragma unroll 1
        for (unsigned own = 0; own < kLoads; ++own) {
            const unsigned load = turn * kLoads + own;
            const Piece* const slab = ring_.await(load) + warpgroup_ * (kWarpgroupRows * kSlabPieces);
#pragma unroll 9
            for (int tap = 0; tap < Rows::kTaps; ++tap)
                multiplySlabs<Config>(tiles, slab + rows.rowOfTap(tap) * kSlabPieces, weights(own * Rows::kTaps + tap));
            if constexpr (Config::kTakesMoments) addMoments(moments, slab, rows);
            awaitProducts<0>();
            meetTeam<kThreads>(team_);
            if (member() == 0) requestRows(load + Config::kRowStages);
        }
        fenceTiles(tiles);
    }

private:
    __device__ static unsigned member() { return threadIdx.x % kThreads; }
    __device__ static Piece* weights(unsigned round) { return sharedMemory<Piece>() + round * kWeightPieces; }
    __device__ static UInt64* counters() {
        return reinterpret_cast<UInt64*>(sharedMemory<Piece>() + kFirstCounterPiece);
    }
    __device__ static ArrivalCounter weightCounter() { return ArrivalCounter(counters()); }
    __device__ Index tileOf(unsigned turn) const { return firstTile_ + static_cast<Index>(turn) * tileStep_; }

    /// `load` counts on from tile to tile.
    __device__ void requestRows(unsigned load) const {
        if (!hasTile(load / kLoads)) return;
        const auto [tap, channel] = depthOf(arguments_, load % kLoads, 0);
        ring_.counter(load).expect(static_cast<int>(arguments_.bytesOfLoad));
        rowsOf(load / kLoads).request(arguments_.rows, ring_.slab(load), ring_.counter(load), tap, channel);
    }

    const ResidentProductArguments<Config>& arguments_;
    const Space<Config::kRank>& space_;
    int team_, warpgroup_;
    SlabRing<Config::kRowStages, kRowPieces> ring_;
    Index columnBlock_, firstTile_, tileStep_;
};

template <class Config, class Body>
__device__ void residentProduct(const ResidentProductArguments<Config>& arguments, const Body& body) {
    const Team<Config> team(arguments, body.space);
    __syncthreads();
    team.template requestWeights<Body::kWidth>();
    awaitPrevious();
    team.start();
#pragma unroll 1
    for (unsigned turn = 0; team.hasTile(turn); ++turn) {
        const auto rows = team.rowsOf(turn);
        RegisterEpilogue<Config, Body> epilogue(body, rows);
        typename Config::Tile tiles[Config::kTilesN];
        RowMoments<Config> moments;
        team.multiply(turn, rows, tiles, moments);
        epilogue.finish(tiles, moments);
    }
}

}  // namespace cv::dnn_cuda::kernels
