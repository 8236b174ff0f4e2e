#pragma once

#include "tile_math.cuh"

// What the kernels of product.cuh and warpgroup_product.cuh share: which elements belong to which thread.
namespace cv::dnn_cuda::kernels {

/// The space has Config::kGroupRank axes of independent products, then the axes of the rows, of which the last
/// are those of the window, and then the columns. The input does not move along the window's axes by itself.
template <class Config>
struct ProductArguments {
    Operand<typename Config::Input, Config::kRank> input;
    SlidingAxis axes[Config::Window::kSlots];
    Divisor channels;
    Int64 channelPitch;
    Operand<typename Config::Tile::Element, Config::kRank> weights;
    Int64 givenDepth;
    Int64 rows;
    Int64 rowsOfBlock;  ///< at most what it has room for
    Divisor columnBlocks;
    Divisor rowBlocks;

    // With constant weights these belong to the model, not to the input's size, so they are compiled in.
    __device__ Index depth() const {
        return Config::kConstantWeights ? Config::kDepth : static_cast<Index>(givenDepth);
    }

    /// Leaves the tap in `k`, and returns the channel.
    __device__ Index splitDepth(Index& k) const {
        if constexpr (!Config::kConstantWeights) return channels.divide(k);
        constexpr unsigned kChannels = Config::kConstantWeights ? Config::kDepth / Config::Window::kCount : 1;
        const auto whole = static_cast<unsigned>(k);
        k = static_cast<Index>(whole / kChannels);
        return static_cast<Index>(whole % kChannels);
    }
};

/// What follows from a Config.
template <class Config>
struct Tiling {
    using Element = Config::Tile::Element;
    static constexpr int kPieceDepth = sizeof(Piece) / sizeof(Element);
    static constexpr int kChunkDepth = kPiecesPerChunk * kPieceDepth;
    static constexpr int kRoundChunks = Config::kWarpsK * Config::kChunks;
    static constexpr int kRoundDepth = kRoundChunks * kChunkDepth;
    static constexpr int kRows = Config::kWarpsM * Config::kTilesM * kTileRows;
    static constexpr int kColumns = Config::kWarpsN * Config::kTilesN * kTileColumns;
    static constexpr bool kWholeRounds = Config::kConstantWeights && Config::kDepth % kRoundDepth == 0;
};

/// A thread's place in the whole product.
template <class Config>
struct Seat {
    int lane, warpM, warpN, warpK;
    int split, sharer;  ///< which block of its cluster
    int rowCount;       ///< of the block, as are these:
    Index firstRow, firstColumn;
    Coord<Config::kRank> group = {};  ///< zero along the other axes

    __device__ static Index clusterIndex() {
        return static_cast<Index>(blockIdx.x / (Config::kSplits * Config::kSharers));
    }

    /// `block` counts the parts of the result, along the columns first. A cluster has one number.
    __device__ Seat(const ProductArguments<Config>& arguments, const Space<Config::kRank>& space,
                    Index block = clusterIndex())
        : lane(static_cast<int>(threadIdx.x % kWarp)),
          warpM(static_cast<int>(threadIdx.x / kWarp % Config::kWarpsM)),
          warpN(static_cast<int>(threadIdx.x / (kWarp * Config::kWarpsM) % Config::kWarpsN)),
          warpK(static_cast<int>(threadIdx.x / (kWarp * Config::kWarpsM * Config::kWarpsN) % Config::kWarpsK)),
          split(static_cast<int>(blockIdx.x % Config::kSplits)),
          sharer(static_cast<int>(blockIdx.x / Config::kSplits % Config::kSharers)) {
        firstColumn = arguments.columnBlocks.divide(block) * Tiling<Config>::kColumns;
        const auto rowsOfBlock = static_cast<Index>(arguments.rowsOfBlock);
        if constexpr (Config::kGroupRank > 0) {
            firstRow = arguments.rowBlocks.divide(block) * rowsOfBlock;
            space.template locate<0, Config::kGroupRank>(block, group);
        } else {
            firstRow = (block * Config::kSharers + sharer) * rowsOfBlock;
        }
        rowCount = static_cast<int>(min(rowsOfBlock, static_cast<Index>(arguments.rows) - firstRow));
        if (Config::kSharers > 1 && rowCount <= 0) {  // it is here only to fill its cluster
            rowCount = 0;
            firstRow = static_cast<Index>(arguments.rows) - 1;
        }
    }

    __device__ bool hasRow(int row) const { return row < rowCount; }

    /// The coordinates of one of the block's rows. Those past its end repeat the last.
    __device__ Coord<Config::kRank> locateRow(int row, const Space<Config::kRank>& space) const {
        Coord<Config::kRank> at = group;
        space.template locate<Config::kGroupRank, Config::kRank - 1>(firstRow + min(row, rowCount - 1), at);
        return at;
    }
};

}  // namespace cv::dnn_cuda::kernels
