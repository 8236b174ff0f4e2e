#include "plan/product_cost.hpp"

#include <algorithm>
#include <cmath>

namespace cv::dnn_cuda {

double estimateCycles(const ProductTiling& tiling, const ProductShape& shape, const Machine& machine) {
    if (tiling.math == TileMath::Warpgroup) {
        const double blocks = std::ceil(static_cast<double>(tiling.blocks(shape)) /
                                        (machine.multiprocessors - (tiling.splits > 2 ? 4 : 0)));
        const double resident = std::clamp(std::floor(std::min(65536.0 / (tiling.threads() * tiling.registers(shape)),
                                                               232448.0 / (tiling.sharedBytes(shape) + 1024))),
                                           1.0, blocks);
        const double rounds = tiling.rounds(shape), waves = std::ceil(blocks / resident);
        const double bytes = 128 * tiling.warpsK *
                             (rounds * tiling.rowsOfBlock(shape) + (rounds - (waves == 1 ? 0.4 * tiling.stages : 0)) *
                                                                       tiling.columns() / std::sqrt(tiling.sharers));
        const double busy =
            bytes / 45 + tiling.rows() * tiling.columns() * (tiling.warpsK / 16.0 + 0.1 / tiling.splits);
        return blocks * busy +
               waves * (1000 + rounds * (60 + (tiling.refills(shape) ? 500.0 / (tiling.stages - 1) : 0)) +
                        (tiling.splits * tiling.sharers > 1 ? 700 : 0) +
                        16.0 * tiling.rows() * tiling.columns() / tiling.threads() / tiling.splits);
    }
    const double blocks = std::ceil(static_cast<double>(tiling.blocks(shape)) / machine.multiprocessors);
    const auto rounds = static_cast<double>(tiling.rounds(shape));
    const double warps = tiling.threads() / 32.0;
    const double resident = std::clamp(std::floor(std::min({65536.0 / (tiling.threads() * tiling.registers(shape)),
                                                            static_cast<double>(machine.sharedBytesPerBlock) /
                                                                static_cast<double>(tiling.sharedBytes(shape) + 1024),
                                                            64 / warps})),
                                       1.0, blocks);
    const double waves = std::ceil(blocks / resident);

    const double chunks = rounds * tiling.chunks;
    const double loads = 2.0 * tiling.tilesM * shape.pieceDepth / shape.loadWidth;
    const double tiles = tiling.tilesM * tiling.tilesN;
    const double ofTile = tiling.math == TileMath::Half ? 2 : tiling.math == TileMath::Split ? 6 : 18;
    const double ofColumns = tiling.math == TileMath::Plain ? 8 : 4;
    const double multiplying = warps * chunks * tiles * ofTile;
    const double throughL1 = warps * chunks * (8 * loads + ofColumns * tiling.tilesN);
    const double depthBytes = static_cast<double>(chunksOf(shape)) * ProductTiling::kChunkBytes;
    const double reuse = std::sqrt(static_cast<double>(elementCount(shape.window.extents)));
    const double throughL2 =
        depthBytes * (tiling.rows() / reuse + tiling.columns() * (tiling.stages == 1 && waves == 1 ? 0.4 : 1)) / 32;
    const double epilogue = tiling.rows() * tiling.columns() * (tiling.warpsK / 16.0 + 0.1);
    const double busy =
        std::max({multiplying, throughL1, throughL2}) + 0.3 * (multiplying + throughL1 + throughL2) + epilogue;

    const double ofWarp = chunks * (tiles * ofTile * 4 + loads * 8);
    const double latency = 1000 + ofWarp + (rounds - 1) * 250 + tiling.rows() * tiling.columns() / warps / 2;
    return blocks * busy + waves * latency;
}

}  // namespace cv::dnn_cuda
