#include "plan/product_cost.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

// The time is a sum of counted work. The nanoseconds for each unit come from a non-negative least-squares fit of the
// relative error, over thousands of tilings of a hundred layers on an H100. They need only rank well enough that the
// tuner's short list holds a good tiling.
namespace cv::dnn_cuda {
namespace {

double real(std::int64_t count) { return static_cast<double>(count); }

/// What both kernels do. Depths count chunks.
struct Load {
    Load(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine)
        : rows(tiling.rows()),
          columns(tiling.columns()),
          usedRows(real(tiling.loadRows(shape)) / (tiling.math == TileMath::Patches ? real(shape.taps()) : 1)) {
        constexpr int kMostThreads = 2048;
        const int cluster = tiling.splits * tiling.sharers;
        const int usable = std::max(machine.multiprocessors - machine.leftOverByClusters.at(cluster), 1);
        const int resident = std::min({ProductTiling::kRegisterFile / (tiling.threads() * tiling.registers(shape)),
                                       narrow<int>(machine.sharedBytesPerBlock / (tiling.sharedBytes(shape) + 1024)),
                                       kMostThreads / tiling.threads()});
        const std::int64_t busiest = ceilDiv(tiling.blocks(shape, machine), usable);
        blocks = real(busiest);
        waves = real(ceilDiv(busiest, std::max(resident, 1)));
        rounds = waves * real(tiling.rounds(shape));
        const double depthOfBlock = real(tiling.rounds(shape) * tiling.warpsK * tiling.chunks);
        depth = blocks * depthOfBlock;
        traffic = real(tiling.blocks(shape, machine)) / machine.multiprocessors * depthOfBlock *
                  (usedRows + columns / tiling.sharers);
        partialSums = blocks * rows * columns * tiling.warpsK;
        results = blocks * rows * columns / tiling.splits;
        resultsOfThread = waves * rows * columns / tiling.splits / tiling.threads();
    }

    double rows, columns, usedRows;                              ///< of a block
    double blocks = 0, depth = 0, partialSums = 0, results = 0;  ///< of the busiest multiprocessor
    double waves = 0, rounds = 0, resultsOfThread = 0;           ///< one after the other
    double traffic = 0;                                          ///< from L2, to an average multiprocessor
};

double warpNanoseconds(const Load& load, const ProductTiling& tiling, const ProductShape& shape) {
    const double loadsOfPiece = real(shape.pieceDepth) / shape.loadWidth;
    const double throughL1 =
        load.depth * (0.151 * load.rows * tiling.warpsN * loadsOfPiece + 0.272 * load.columns * tiling.warpsM);
    const double ofElement = tiling.math == TileMath::Plain ? 0.0969 : tiling.math == TileMath::Split ? 0.0341 : 0;
    const double ofTile = tiling.math == TileMath::Narrow ? 4.87 : 12.7;
    const double ofRound = 107 + tiling.chunks * tiling.tilesM * (ofTile * tiling.tilesN + 33.1 * loadsOfPiece);
    return 843 + 69.4 * load.blocks + 0.508 * load.traffic + throughL1 +
           ofElement * load.depth * load.rows * load.columns + ofRound * load.rounds + 0.0703 * load.partialSums +
           0.0184 * load.results + 20.2 * load.resultsOfThread;
}

/// The warpgroup instructions of a slab.
double stepsOf(const ProductShape& shape) { return real(std::min<std::int64_t>(shape.stepsFor(shape.channels), 4)); }

double warpgroupNanoseconds(const Load& load, const ProductTiling& tiling, const ProductShape& shape) {
    const double ofRow = stepsOf(shape) * (0.0306 + 0.00064 * load.columns) + (shape.takesMoments ? 0.87 : 0);
    const double meeting = (tiling.splits > 1 ? 450 : tiling.sharers > 1 ? 200 : 0) * load.waves;
    const double refills =
        tiling.refills(shape) ? (load.rounds - load.waves * tiling.stages) / std::max(tiling.stages - 1, 1) : 0;
    const double exchange = tiling.splits > 1 ? 0.132 * load.partialSums : 0;
    // Not fitted, but counted: two more products, and the weights' tails.
    const double splitting =
        shape.isNarrow() ? 0
                         : load.depth * load.columns * (0.004 * stepsOf(shape) * load.rows + 0.3) + 150 * load.rounds;
    return splitting + 404 + 528 * load.waves + 0.717 * load.blocks * tiling.threads() + 0.486 * load.traffic +
           ofRow * load.rows * load.depth + 90 * load.rounds + 63 * refills + meeting + exchange +
           0.0223 * load.partialSums + 0.0865 * load.results + 26.2 * load.resultsOfThread;
}

double residentNanoseconds(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine) {
    const double columns = tiling.columns();
    const double slabs = real(tiling.rounds(shape));
    const double loads = real(tiling.loads(shape));
    const double tiles = real(ceilDiv(tiling.tiles(shape), tiling.blocks(shape, machine)));
    const double ofStep = 0.123 + 0.00136 * columns + (shape.takesMoments ? 0.42 : 0);
    const double ofLoad =
        (tiling.math == TileMath::Warpgroup && shape.taps() > 1 ? 0.767 : 0.36) * real(tiling.loadRows(shape));
    const double ofTile = tiling.rows() * (slabs * stepsOf(shape) * ofStep + 0.111 * columns) + loads * ofLoad;
    const double ofTurn = 402 + loads * (27 + 99.3 / tiling.stages);
    return 1090 + 2.17 * slabs * columns + tiles * ofTile + std::ceil(tiles / tiling.teams) * ofTurn;
}

/// Counted, not fitted. A slab takes the longest of its products, its way into shared memory, and a round of the
/// ring. Other teams hide a team's epilogue.
double streamingNanoseconds(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine) {
    const double tiles = real(ceilDiv(tiling.tiles(shape), tiling.blocks(shape, machine)));
    const double slabs = real(tiling.rounds(shape));
    const double ofStep = tiling.rows() * (0.0053 * std::max(tiling.columns(), 32 + tiling.columns() * 3 / 4) +
                                           (shape.takesMoments ? 0.3 : 0));
    const double traffic = real(tiling.loads(shape) * tiling.loadRows(shape)) + slabs * tiling.columns();
    const double multiplying = std::max({slabs * stepsOf(shape) * ofStep, 1.5 * traffic, 220 * slabs});
    const double storing = 300 + 0.1 * tiling.rows() * tiling.columns();
    if (tiling.teams == 1) return 1500 + tiles * (multiplying + storing);
    return 1500 + tiles * std::max(multiplying, storing) + std::min(multiplying, storing);
}

}  // namespace

double estimateNanoseconds(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine) {
    if (tiling.isStreaming()) return streamingNanoseconds(tiling, shape, machine);
    if (tiling.isResident()) return residentNanoseconds(tiling, shape, machine);
    const Load load(tiling, shape, machine);
    return tiling.usesWarpgroups() ? warpgroupNanoseconds(load, tiling, shape) : warpNanoseconds(load, tiling, shape);
}

}  // namespace cv::dnn_cuda
