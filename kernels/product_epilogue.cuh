#pragma once

#include "cluster.cuh"
#include "product_geometry.cuh"

namespace cv::dnn_cuda::kernels {

/// Adds up the warps' partial sums through shared memory, and hands them to the body in vectors that suit the output.
/// The blocks of a cluster take the rows in turn.
template <class Config, class Body>
class ProductEpilogue {
    using Sizes = Tiling<Config>;
    using Sum = Config::Tile::Sum;
    using Blocks = Cluster<Config::kSplits>;
    static constexpr int kWidth = Body::kWidth;
    static constexpr int kItemsAcross = Sizes::kColumns / kWidth;
    static constexpr int kOwnRows = (Sizes::kRows + Config::kSplits - 1) / Config::kSplits;
    static constexpr int kItems = kOwnRows * kItemsAcross;
    static constexpr int kOwnItems = (kItems + Config::kThreads - 1) / Config::kThreads;
    /// Items whose operands are in registers together. The first batch is loaded before the product is computed.
    static constexpr int kBatch = kOwnItems < Config::kEpilogueBatch ? kOwnItems : Config::kEpilogueBatch;

public:
    __device__ ProductEpilogue(const Body& body, const Seat<Config>& seat) : body_(body), seat_(seat) {}

    __device__ void loadConstants(int first = 0) {
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
            Item& item = items_[i];
            const unsigned index = (first + i) * Config::kThreads + threadIdx.x;
            const auto row =
                static_cast<int>(Config::kRowsFastest ? index % kOwnRows : index / kItemsAcross) * Config::kSplits +
                seat_.split;
            const auto column =
                static_cast<int>(Config::kRowsFastest ? index / kOwnRows : index % kItemsAcross) * kWidth;
            item.partial = row * Config::kPartialPitch + column;
            item.at = seat_.locateRow(row, body_.space);
            item.at[Config::kRank - 1] = seat_.firstColumn + column;
            item.wanted = index < kItems && row < seat_.rowCount &&
                          seat_.firstColumn + column < body_.space.extents[Config::kRank - 1].value();
            if (item.wanted) body_.loadConstants(item.at, item.loaded);
        }
    }

    __device__ void loadVariables() {
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
            if (items_[i].wanted) body_.loadVariables(items_[i].at, items_[i].loaded);
        }
    }

    /// Reuses the memory of the weights.
    __device__ void finish(const typename Config::Tile (&tiles)[Config::kTilesM][Config::kTilesN]) {
        __syncthreads();
        deposit(tiles);
        Blocks::synchronize();
#pragma unroll 1
        for (int first = 0; first < kOwnItems; first += kBatch) {
            if (first > 0 || !Config::kLoadsEpilogueEarly) {
                loadConstants(first);
                loadVariables();
            }
#pragma unroll
            for (int i = 0; i < kBatch; ++i) {
                const Item& item = items_[i];
                if (item.wanted) body_.store(item.at, body_.evaluate(item.at, item.loaded, total(item)));
            }
        }
        Blocks::leave();
    }

private:
    struct Item {
        Coord<Config::kRank> at;
        typename Body::Loaded loaded;
        int partial;
        bool wanted;
    };

    __device__ static Sum* partials(int warpK) {
        return sharedMemory<Sum>() + warpK * (Sizes::kRows * Config::kPartialPitch);
    }

    __device__ void deposit(const typename Config::Tile (&tiles)[Config::kTilesM][Config::kTilesN]) const {
        const int row = seat_.warpM * Config::kTilesM * kTileRows + seat_.lane / kPiecesPerChunk;
        const int column = seat_.warpN * Config::kTilesN * kTileColumns + seat_.lane % kPiecesPerChunk * 2;
        Sum* const corner = partials(seat_.warpK) + row * Config::kPartialPitch + column;
#pragma unroll
        for (int m = 0; m < Config::kTilesM; ++m) {
#pragma unroll
            for (int n = 0; n < Config::kTilesN; ++n) {
                const Vec<Sum, 4> sums = tiles[m][n].finish(seat_.lane);
                Sum* const upper = corner + m * kTileRows * Config::kPartialPitch + n * kTileColumns;
                storeVector(upper, Vec<Sum, 2>{sums[0], sums[1]});
                storeVector(upper + kTileRows / 2 * Config::kPartialPitch, Vec<Sum, 2>{sums[2], sums[3]});
            }
        }
    }

    __device__ static Vec<Sum, kWidth> total(const Item& item) {
        const auto partOf = [&](int part) {
            return loadVector<kWidth>(
                Blocks::inBlock(partials(part % Config::kWarpsK) + item.partial, part / Config::kWarpsK));
        };
        Vec<Sum, kWidth> sums = partOf(0);
#pragma unroll
        for (int part = 1; part < Config::kSplits * Config::kWarpsK; ++part) {
            const Vec<Sum, kWidth> more = partOf(part);
#pragma unroll
            for (int i = 0; i < kWidth; ++i) sums[i] = scalar::add(sums[i], more[i]);
        }
        return sums;
    }

    const Body& body_;
    const Seat<Config>& seat_;
    Item items_[kBatch];
};

}  // namespace cv::dnn_cuda::kernels
