#include "plan/product_cost.hpp"

#include <algorithm>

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
        : rows(tiling.rows()), columns(tiling.columns()), usedRows(real(tiling.rowsOfBlock(shape))) {
        constexpr int kMostThreads = 2048;
        const int cluster = tiling.splits * tiling.sharers;
        // Large clusters leave some multiprocessors over.
        const int usable = std::max(machine.multiprocessors - (cluster > 4 ? 12 : cluster > 2 ? 4 : 0), 1);
        const int resident = std::min({ProductTiling::kRegisterFile / (tiling.threads() * tiling.registers(shape)),
                                       narrow<int>(machine.sharedBytesPerBlock / (tiling.sharedBytes(shape) + 1024)),
                                       kMostThreads / tiling.threads()});
        const std::int64_t busiest = ceilDiv(tiling.blocks(shape), usable);
        blocks = real(busiest);
        waves = real(ceilDiv(busiest, std::max(resident, 1)));
        rounds = waves * real(tiling.rounds(shape));
        const double depthOfBlock = real(tiling.rounds(shape) * tiling.warpsK * tiling.chunks);
        depth = blocks * depthOfBlock;
        traffic =
            real(tiling.blocks(shape)) / machine.multiprocessors * depthOfBlock * (usedRows + columns / tiling.sharers);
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
    const double ofTile = tiling.math == TileMath::Half ? 4.87 : 12.7;
    const double ofRound = 107 + tiling.chunks * tiling.tilesM * (ofTile * tiling.tilesN + 33.1 * loadsOfPiece);
    return 843 + 69.4 * load.blocks + 0.508 * load.traffic + throughL1 +
           ofElement * load.depth * load.rows * load.columns + ofRound * load.rounds + 0.0703 * load.partialSums +
           0.0184 * load.results + 20.2 * load.resultsOfThread;
}

double warpgroupNanoseconds(const Load& load, const ProductTiling& tiling, const ProductShape& shape) {
    const double ofRow = (shape.taps() > 1 ? 0.233 : 0.101) * load.usedRows + 0.00339 * load.rows * load.columns;
    const double meeting = tiling.splits * tiling.sharers > 1 ? 218 * load.waves : 0;
    const double exchange =
        tiling.splits > 1 ? 385 * load.waves + 0.153 * load.partialSums * load.usedRows / load.rows : 0;
    const double refills = tiling.refills(shape) ? (load.rounds - load.waves * tiling.stages) / (tiling.stages - 1) : 0;
    return 1050 + 0.625 * load.blocks * tiling.threads() + 0.571 * load.traffic + ofRow * load.depth +
           (74.5 + 0.389 * load.columns) * load.rounds + 63.2 * refills + meeting + exchange +
           0.0276 * load.partialSums + 0.0283 * load.results + 22.2 * load.resultsOfThread;
}

}  // namespace

double estimateNanoseconds(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine) {
    const Load load(tiling, shape, machine);
    return tiling.math == TileMath::Warpgroup ? warpgroupNanoseconds(load, tiling, shape)
                                              : warpNanoseconds(load, tiling, shape);
}

}  // namespace cv::dnn_cuda
