#pragma once

#include "row_moments.cuh"
#include "warpgroup_math.cuh"

namespace cv::dnn_cuda::kernels {

/// Hands a warp's sums to the body with no shared memory and no barrier. A lane has two sums of a row in each tile. The
/// weights must be staged in such an order that those of Body::kWidth / 2 successive tiles are neighbouring columns.
template <class Config, class Body>
class RegisterEpilogue {
    static constexpr int kWidth = Body::kWidth;
    static constexpr int kTilesOfItem = kWidth / 2;
    static constexpr int kItems = Config::kTilesN / kTilesOfItem;  ///< of a row
    using Tile = Config::Tile;
    using Sum = Tile::Sum;
    using Sums = SumsWithMoments<Sum, kWidth>;

public:
    /// Starts loading the operands that may be far away, for as many items as the registers hold.
    __device__ RegisterEpilogue(const Body& body, const typename Config::Rows& rows) : body_(body) {
#pragma unroll
        for (int own = 0; own < 2; ++own) {
            const int row = rows.warpM * kTileRows + own * (kTileRows / 2) + rows.lane / kPiecesPerChunk;
            exists_[own] = rows.hasRow(row);
            first_[own] = rows.locateRow(row, body.space);
            first_[own][Config::kRank - 1] = rows.firstColumn + rows.lane % kPiecesPerChunk * kWidth;
        }
#pragma unroll
        for (int item = 0; item < Config::kEarlyItems; ++item) loadVariables(item);
        if constexpr (Config::kLoadsConstantsAhead) loadConstants(0);
    }

    __device__ void finish(const Tile (&tiles)[Config::kTilesN], const RowMoments<Config>& moments) {
        const Vec<float, 2> ofRows[] = {moments.finish(0), moments.finish(1)};
#pragma unroll
        for (int item = 0; item < kItems; ++item) {
            loadConstants(Config::kLoadsConstantsAhead ? item + 1 : item);
            decltype(body_.evaluate(first_[0], loaded_[0], Sums{})) values[2];
#pragma unroll
            for (int own = 0; own < 2; ++own)
                values[own] = body_.evaluate(clampedPositionOf(2 * item + own), loaded_[2 * item + own],
                                             Sums{sumsOf(tiles, item, own), ofRows[own]});
            loadVariables(item + Config::kEarlyItems);
#pragma unroll
            for (int own = 0; own < 2; ++own) {
                if (isWanted(2 * item + own)) body_.store(clampedPositionOf(2 * item + own), values[own]);
            }
        }
    }

private:
    /// For both rows at once, without a branch, so that they are loaded once.
    __device__ void loadConstants(int item) {
#pragma unroll
        for (int i = 2 * item; i < 2 * item + 2; ++i) {
            if (item < kItems) body_.loadConstants(clampedPositionOf(i), loaded_[i]);
        }
    }

    __device__ void loadVariables(int item) {
#pragma unroll
        for (int i = 2 * item; i < 2 * item + 2; ++i) {
            if (item < kItems && isWanted(i)) body_.loadVariables(positionOf(i), loaded_[i]);
        }
    }

    __device__ Index columns() const { return body_.space.extents[Config::kRank - 1].value(); }

    __device__ Coord<Config::kRank> positionOf(int i) const {
        Coord<Config::kRank> at = first_[i % 2];
        at[Config::kRank - 1] += i / 2 * kTilesOfItem * kTileColumns;
        return at;
    }

    __device__ Coord<Config::kRank> clampedPositionOf(int i) const {
        Coord<Config::kRank> at = positionOf(i);
        at[Config::kRank - 1] = min(at[Config::kRank - 1], columns() - kWidth);
        return at;
    }

    __device__ bool isWanted(int i) const { return exists_[i % 2] && positionOf(i)[Config::kRank - 1] < columns(); }

    __device__ static Vec<Sum, kWidth> sumsOf(const Tile (&tiles)[Config::kTilesN], int item, int own) {
        Vec<Sum, kWidth> sums;
#pragma unroll
        for (int i = 0; i < kWidth; ++i) sums[i] = tiles[item * kTilesOfItem + i / 2].sums[2 * own + i % 2];
        return sums;
    }

    const Body& body_;
    bool exists_[2];
    Coord<Config::kRank> first_[2];
    typename Body::Loaded loaded_[2 * kItems] = {};
};

}  // namespace cv::dnn_cuda::kernels
