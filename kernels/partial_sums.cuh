#pragma once

#include "cluster.cuh"
#include "product_geometry.cuh"
#include "row_moments.cuh"

namespace cv::dnn_cuda::kernels {

/// Brings the sums of the warps and blocks that divided the depth together, in shared memory.
///
/// A block lays its sums out where its factors were. The blocks of a cluster take the rows in turn, in bands of eight,
/// and send the bands on to each other's inboxes, which lie Config::kInboxOffset bytes in, behind a counter.
template <class Config>
class PartialSums {
    using Sizes = Tiling<Config>;
    using Sum = Config::Tile::Sum;
    static constexpr int kBand = kTileRows / 2;
    static constexpr int kBandBytes = kBand * Config::kPartialPitch * sizeof(Sum);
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
            counter().expect(bands * (kParts - Config::kWarpsK) * kBandBytes);
        }
    }

    /// Which of the block's rows one of its own is.
    __device__ int rowOf(int own) const {
        return kClustered ? (own / kBand * Config::kSplits + seat_.split) * kBand + own % kBand : own;
    }

    __device__ void gather(const typename Config::Tile (&tiles)[Config::kTilesM][Config::kTilesN],
                           const RowMoments<Config>& moments) const {
        __syncthreads();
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
        if constexpr (Config::kTakesMoments) deposit(moments);
        if constexpr (kClustered) sendBands();
        __syncthreads();
        if constexpr (kClustered) {
            counter().await(0);
            arriveInCluster();
        }
    }

    /// Ends the kernel. A block must outlast the copies from it.
    __device__ static void leave() {
        if constexpr (kClustered) awaitCluster();
    }

    template <int Width>
    __device__ static auto result(int own, int column) {
        if constexpr (Config::kTakesMoments) {
            return SumsWithMoments<Sum, Width>{total<Width>(own, column), total<2>(own, Sizes::kColumns)};
        } else {
            return total<Width>(own, column);
        }
    }

private:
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

    __device__ static ArrivalCounter counter() {
        return ArrivalCounter(sharedMemory<UInt64>() + Config::kInboxOffset / sizeof(UInt64) - 1);
    }

    __device__ static Sum* at(int part, int own, int column) {
        return sharedMemory<Sum>() + Config::kInboxOffset / sizeof(Sum) +
               (part * kOwnRows + own) * Config::kPartialPitch + column;
    }

    __device__ bool isOwn(int band) const { return band % Config::kSplits == seat_.split; }

    /// The band's place in the inbox of the block that takes it.
    __device__ Sum* destination(int band) const {
        return at(seat_.split * Config::kWarpsK + seat_.warpK, band / Config::kSplits * kBand, 0);
    }

    /// A copy may only go to another block, so the block's own bands go straight to its inbox.
    __device__ Sum* laidOut(int band) const {
        if (!kClustered || isOwn(band)) return destination(band);
        return sharedMemory<Sum>() + (seat_.warpK * Sizes::kRows + band * kBand) * Config::kPartialPitch;
    }

    __device__ void deposit(int band, int column, Sum first, Sum second) const {
        storeVector(laidOut(band) + seat_.lane / kPiecesPerChunk * Config::kPartialPitch + column,
                    Vec<Sum, 2>{first, second});
    }

    /// They travel as two more columns.
    __device__ void deposit(const RowMoments<Config>& moments) const {
#pragma unroll
        for (int own = 0; own < 2 * Config::kTilesM; ++own) {
            const Vec<float, 2> both = moments.finish(own);
            if (seat_.warpN == 0 && seat_.lane % kPiecesPerChunk == 0)
                deposit(seat_.warpM * Config::kTilesM * 2 + own, Sizes::kColumns, both[0], both[1]);
        }
    }

    /// Each warp has laid out two.
    __device__ void sendBands() const {
        static_assert(!kClustered || (Config::kTilesM == 1 && Config::kWarpsN == 1));
        publishFromWarp();
        const int band = seat_.warpM * 2 + seat_.lane;
        if (seat_.lane >= 2 || isOwn(band) || band * kBand >= seat_.rowCount) return;
        counter().send(seat_.sharer * Config::kSplits + band % Config::kSplits, destination(band), laidOut(band),
                       kBandBytes);
    }

    const Seat<Config>& seat_;
};

}  // namespace cv::dnn_cuda::kernels
