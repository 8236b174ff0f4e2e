#pragma once

#include "register_epilogue.cuh"
#include "warpgroup_product.cuh"

// A warpgroup product for many tiles and many weights. A block stays for tile after tile. One thread of an extra
// warpgroup keeps a ring of slabs full, whichever tile they are for. The Config::kTeams teams take the tiles in turn,
// so that one multiplies while the others store.
namespace cv::dnn_cuda::kernels {

template <class Config>
using StreamingProductArguments = WarpgroupProductArguments<Config>;

/// A place in a ring.
template <int Stages>
struct RingPosition {
    int stage = 0, lap = 0;

    __device__ explicit RingPosition(unsigned count)
        : stage(static_cast<int>(count % Stages)), lap(static_cast<int>(count / Stages)) {}

    __device__ void advance() {
        if (++stage < Stages) return;
        stage = 0;
        ++lap;
    }
};

/// Shared memory holds the ring of weights, that of rows, and two counters for each stage of weights. Those also stand
/// for the rows, which arrive with the weights of their first tap, and whose ring lasts at least as many rounds.
template <class Config>
class Conveyor {
    using Rows = Config::Rows;
    static constexpr int kStages = Config::kWeightStages;
    static constexpr int kWeightPieces = Tiling<Config>::kColumns * kSlabPieces;
    static constexpr int kRowPieces = Config::kStageRows * kSlabPieces;
    static_assert(kStages <= (Config::kRowStages - 1) * Rows::kTaps + 1);

public:
    /// A barrier of the block must follow.
    __device__ Conveyor(const StreamingProductArguments<Config>& arguments, const Space<Config::kRank>& space)
        : arguments_(arguments), space_(space) {
        if (threadIdx.x >= kStages) return;
        filled(static_cast<int>(threadIdx.x)).reset();
        freed(static_cast<int>(threadIdx.x)).reset(Config::kWarpsM);
        (threadIdx.x == 0 ? arguments.rows : arguments.weights).prefetch();
    }

    /// These count the block's tiles.
    __device__ bool hasTile(unsigned turn) const {
        const ProductArguments<Config>& product = arguments_.product;
        return tileOf(turn) < product.rowBlocks.value() * product.columnBlocks.value();
    }
    __device__ Rows rowsOf(unsigned turn) const {
        return {arguments_.product, arguments_.source, space_, tileOf(turn)};
    }

    /// By one thread. The weights come in the order that a RegisterEpilogue of this width needs.
    template <int Width>
    __device__ void feed() const {
        RingPosition<kStages> round(0);
        RingPosition<Config::kRowStages> load(0);
#pragma unroll 1
        for (unsigned turn = 0; hasTile(turn); ++turn) {
            const Rows rows = rowsOf(turn);
            const auto hand = static_cast<int>(rows.firstColumn) / (kPiecesPerChunk * Width);
#pragma unroll 1
            for (int own = 0; own < loads(); ++own, load.advance()) {
#pragma unroll 1
                for (int served = 0; served < Rows::kTaps; ++served, round.advance()) {
                    const auto [tap, channel] = depthOf(arguments_, own, served);
                    const ArrivalCounter counter = filled(round.stage);
                    if (round.lap > 0) freed(round.stage).await(round.lap - 1);
                    counter.expect(kWeightPieces * sizeof(Piece) +
                                   (served == 0 ? static_cast<int>(arguments_.bytesOfLoad) : 0));
                    if (served == 0) rows.request(arguments_.rows, rowSlab(load.stage), counter, tap, channel);
                    arguments_.weights.copyHands(weights(round.stage), counter,
                                                 tap * static_cast<int>(arguments_.product.channels.value()) + channel,
                                                 hand);
                }
            }
        }
    }

    /// By the team whose turn it is.
    __device__ void multiply(unsigned turn, const Rows& rows, typename Config::Tile (&tiles)[Config::kTilesN],
                             RowMoments<Config>& moments) const {
        const int firstRow = uniform(rows.warpM / 4) * kWarpgroupRows;
        RingPosition<kStages> round(turn * loads() * Rows::kTaps);
        RingPosition<Config::kRowStages> load(turn * loads());
        int previous = -1;
        // A counter tells only the parity of its phase, so a team must not look before its turn.
        if (Config::kTeams > 1 && turn > 0)
            asm volatile("bar.sync %0, %1;" ::"r"(1 + turn % Config::kTeams), "n"(2 * Config::kWarpsM * kWarp)
                         : "memory");
        fenceTiles(tiles);
#pragma unroll 1
        for (int own = 0; own < loads(); ++own, load.advance()) {
            const Piece* const slab = rowSlab(load.stage) + firstRow * kSlabPieces;
#pragma unroll 9
            for (int tap = 0; tap < Rows::kTaps; ++tap, round.advance()) {
                filled(round.stage).await(round.lap);
                multiplySlabs<Config>(tiles, slab + rows.rowOfTap(tap) * kSlabPieces, weights(round.stage));
                if constexpr (Config::kTakesMoments) addMoments(moments, slab, rows);
                awaitProducts<1>();
                if (previous >= 0) release(previous, rows.lane);
                previous = round.stage;
            }
        }
        if (Config::kTeams > 1 && hasTile(turn + 1))
            asm volatile("bar.arrive %0, %1;" ::"r"(1 + (turn + 1) % Config::kTeams), "n"(2 * Config::kWarpsM * kWarp)
                         : "memory");
        awaitProducts<0>();
        release(previous, rows.lane);
        fenceTiles(tiles);
    }

private:
    __device__ static Piece* weights(int stage) { return sharedMemory<Piece>() + stage * kWeightPieces; }
    __device__ static Piece* rowSlab(int stage) { return weights(kStages) + stage * kRowPieces; }
    __device__ static ArrivalCounter filled(int stage) {
        return ArrivalCounter(reinterpret_cast<UInt64*>(rowSlab(Config::kRowStages)) + stage);
    }
    __device__ static ArrivalCounter freed(int stage) { return filled(kStages + stage); }

    __device__ static void release(int stage, int lane) {
        if constexpr (Config::kTakesMoments) __syncwarp();
        if (lane == 0) freed(stage).arrive();
    }

    __device__ int loads() const { return Config::kLoads > 0 ? Config::kLoads : static_cast<int>(arguments_.loads); }
    __device__ static Index tileOf(unsigned turn) { return static_cast<Index>(blockIdx.x + turn * gridDim.x); }

    const StreamingProductArguments<Config>& arguments_;
    const Space<Config::kRank>& space_;
};

template <class Config, class Body>
__device__ void streamingProduct(const StreamingProductArguments<Config>& arguments, const Body& body) {
    constexpr int kTeam = Config::kWarpsM * kWarp;
    const Conveyor<Config> conveyor(arguments, body.space);
    __syncthreads();

    awaitPrevious();

    if (const unsigned team = uniform(static_cast<int>(threadIdx.x / kTeam)); team == Config::kTeams) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Config::kFeederRegisters));
        if (threadIdx.x == Config::kTeams * kTeam) conveyor.template feed<Body::kWidth>();
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Config::kTeamRegisters));
#pragma unroll 1
        for (unsigned turn = team; conveyor.hasTile(turn); turn += Config::kTeams) {
            const auto rows = conveyor.rowsOf(turn);
            RegisterEpilogue<Config, Body> epilogue(body, rows);
            typename Config::Tile tiles[Config::kTilesN];
            RowMoments<Config> moments;
            conveyor.multiply(turn, rows, tiles, moments);
            epilogue.finish(tiles, moments);
        }
    }
}

}  // namespace cv::dnn_cuda::kernels
