#pragma once

#include "opencv2/dnn_cuda/csl/tensor_map.hpp"

namespace cv::dnn_cuda {

/// How the windows over some images are cut into tiles, for the PatchRows of kernels/row_sources.cuh.
struct PatchGrid {
    /// The fewest tiles for blocks of so many rows, and of those the ones with the smallest patches.
    PatchGrid(const csl::TiledImages& images, int rows);

    /// The rows of shared memory that such a block may read, whatever the size of the images.
    [[nodiscard]] static std::int64_t stageRows(const csl::TiledImages& images, int rows);

    std::int64_t tileHeight = 0, tileWidth = 0;
    std::int64_t patchHeight = 0, patchWidth = 0;
    std::int64_t down = 0, across = 0, tiles = 0;
};

}  // namespace cv::dnn_cuda
