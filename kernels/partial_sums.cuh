#pragma once

#include "cluster.cuh"
#include "product_geometry.cuh"

namespace cv::dnn_cuda::kernels {

/// Brings the sums of the warps and blocks that divided the depth together, in shared memory.
///
/// A lone block reuses the memory of its factors. The blocks of a cluster take the rows in turn, eight at a time,
/// and send their sums to each other's inboxes, which lie Config::kInboxOffset bytes in, behind a counter.
template <class Config>
class PartialSums {
    using Sizes = Tiling<Config>;
    using Sum = Config::Tile::Sum;
    static constexpr int kBand = kTileRows / 2;
    static constexpr int kParts = Config::kSplits * Config::kWarpsK;
    static constexpr bool kClustered = Config::kSplits > 1;

public:
    /// The rows that this block finishes.
    static constexpr int kOwnRows = (Sizes::kRows / kBand + Config::kSplits - 1) / Config::kSplits * kBand;

    /// In a cluster, a meeting must follow before `gather`.
    __device__ explicit PartialSums(const Seat<Config>& seat) : seat_(seat) {
        if constexpr (kClustered) {
            if (threadIdx.x != 0) return;
            const int bands =
                ((seat.rowCount + kBand - 1) / kBand + Config::kSplits - 1 - seat.split) / Config::kSplits;
            counter().reset();
            counter().expect(bands * kBand * Sizes::kColumns * kParts * static_cast<int>(sizeof(Sum)));
        }
    }

    /// Which of the block's rows one of its own is.
    __device__ int rowOf(int own) const {
        return kClustered ? (own / kBand * Config::kSplits + seat_.split) * kBand + own % kBand : own;
    }

    __device__ void gather(const typename Config::Tile (&tiles)[Config::kTilesM][Config::kTilesN]) const {
        if constexpr (!kClustered) __syncthreads();
        const int column = seat_.warpN * Config::kTilesN * kTileColumns + seat_.lane % kPiecesPerChunk * 2;
#pragma unroll
        for (int i = 0; i < Config::kTilesM * Config::kTilesN; ++i) {
            const int m = i / Config::kTilesN;
            const int n = i % Config::kTilesN;
            const Vec<Sum, 4> sums = tiles[m][n].finish(seat_.lane);
            const int band = (seat_.warpM * Config::kTilesM + m) * 2;
            deposit(band, column + n * kTileColumns, sums[0], sums[1]);
            deposit(band + 1, column + n * kTileColumns, sums[2], sums[3]);
        }
        if constexpr (kClustered) {
            counter().await(0);
        } else {
            __syncthreads();
        }
    }

    template <int Width>
    __device__ static Vec<Sum, Width> total(int own, int column) {
        Vec<Sum, Width> sums = loadVector<Width>(at(0, own, column));
#pragma unroll
        for (int part = 1; part < kParts; ++part) {
            const Vec<Sum, Width> more = loadVector<Width>(at(part, own, column));
#pragma unroll
            for (int i = 0; i < Width; ++i) sums[i] = scalar::add(sums[i], more[i]);
        }
        return sums;
    }

private:
    __device__ static ArrivalCounter counter() {
        return ArrivalCounter(sharedMemory<UInt64>() + Config::kInboxOffset / sizeof(UInt64) - 1);
    }

    __device__ static Sum* at(int part, int own, int column) {
        return sharedMemory<Sum>() + Config::kInboxOffset / sizeof(Sum) +
               (part * kOwnRows + own) * Config::kPartialPitch + column;
    }

    __device__ void deposit(unsigned band, int column, Sum first, Sum second) const {
        const int own = static_cast<int>(band / Config::kSplits) * kBand + seat_.lane / kPiecesPerChunk;
        Sum* const place = at(seat_.split * Config::kWarpsK + seat_.warpK, own, column);
        if constexpr (!kClustered) {
            storeVector(place, Vec<Sum, 2>{first, second});
        } else if (band * kBand < seat_.rowCount) {
            counter().send(seat_.sharer * Config::kSplits + static_cast<int>(band % Config::kSplits), place, first,
                           second);
        }
    }

    const Seat<Config>& seat_;
};

}  // namespace cv::dnn_cuda::kernels
