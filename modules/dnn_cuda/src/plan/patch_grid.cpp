#include "plan/patch_grid.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::int64_t kWidestTile = 32;

}  // namespace

PatchGrid::PatchGrid(const csl::TiledImages& images, int rows) {
    const auto& [count, pitch, channels, y, x] = images;
    for (std::int64_t width = std::min(x.windows, kWidestTile); width > 0; --width) {
        const std::int64_t rowsOfTiles = ceilDiv(y.windows, (rows + x.reach) / (width + x.reach));
        const std::int64_t height = ceilDiv(y.windows, rowsOfTiles);
        const std::int64_t all = count * rowsOfTiles * ceilDiv(x.windows, width);
        if (tiles > 0 &&
            std::pair(all, (height + y.reach) * (width + x.reach)) >= std::pair(tiles, patchHeight * patchWidth))
            continue;
        tileHeight = height;
        tileWidth = width;
        patchHeight = height + y.reach;
        patchWidth = width + x.reach;
        down = rowsOfTiles;
        across = ceilDiv(x.windows, width);
        tiles = all;
    }
}

std::int64_t PatchGrid::stageRows(const csl::TiledImages& images, int rows) {
    return roundUp(rows + images.y.reach * (kWidestTile + images.x.reach) + images.x.reach, 8);
}

}  // namespace cv::dnn_cuda
