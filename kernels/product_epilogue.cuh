#pragma once

#include "partial_sums.cuh"

namespace cv::dnn_cuda::kernels {

/// Hands a block's sums to the body, in vectors that suit the output.
template <class Config, class Body, class Rows = Seat<Config>>
class ProductEpilogue {
    using Sizes = Tiling<Config>;
    static constexpr int kWidth = Body::kWidth;
    static constexpr int kItemsAcross = Sizes::kColumns / kWidth;
    static constexpr int kOwnRows = PartialSums<Config>::kOwnRows;
    static constexpr int kItems = kOwnRows * kItemsAcross;
    static constexpr int kOwnItems = (kItems + Config::kThreads - 1) / Config::kThreads;
    /// Items whose operands are in registers together. The first batch is loaded before the product is computed.
    static constexpr int kBatch = kOwnItems < Config::kEpilogueBatch ? kOwnItems : Config::kEpilogueBatch;

public:
    __device__ ProductEpilogue(const Body& body, const Rows& seat) : body_(body), seat_(seat), partials_(seat) {}

    __device__ void loadConstants(int first = 0) {
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
            Item& item = items_[i];
            const unsigned index = (first + i) * Config::kThreads + threadIdx.x;
            item.ownRow = static_cast<int>(Config::kRowsFastest ? index % kOwnRows : index / kItemsAcross);
            item.column = static_cast<int>(Config::kRowsFastest ? index / kOwnRows : index % kItemsAcross) * kWidth;
            const int row = partials_.rowOf(item.ownRow);
            item.at = seat_.locateRow(row, body_.space);
            item.at[Config::kRank - 1] = seat_.firstColumn + item.column;
            item.wanted = index < kItems && seat_.hasRow(row) &&
                          item.at[Config::kRank - 1] < body_.space.extents[Config::kRank - 1].value();
            if (item.wanted) body_.loadConstants(item.at, item.loaded);
        }
    }

    __device__ void loadVariables() {
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
            if (items_[i].wanted) body_.loadVariables(items_[i].at, items_[i].loaded);
        }
    }

    __device__ void finish(const typename Config::Tile (&tiles)[Config::kTilesM][Config::kTilesN],
                           const RowMoments<Config>& moments) {
        partials_.gather(tiles, moments);
#pragma unroll 1
        for (int first = 0; first < kOwnItems; first += kBatch) {
            if (first > 0 || !Config::kLoadsEpilogueEarly) {
                loadConstants(first);
                loadVariables();
            }
#pragma unroll
            for (int i = 0; i < kBatch; ++i) {
                const Item& item = items_[i];
                if (item.wanted)
                    body_.store(item.at, body_.evaluate(item.at, item.loaded,
                                                        partials_.template result<kWidth>(item.ownRow, item.column)));
            }
        }
        partials_.leave();
    }

private:
    struct Item {
        Coord<Config::kRank> at;
        typename Body::Loaded loaded;
        int ownRow, column;
        bool wanted;
    };

    const Body& body_;
    const Rows& seat_;
    PartialSums<Config> partials_;
    Item items_[kBatch];
};

}  // namespace cv::dnn_cuda::kernels
