#pragma once

#include "attention_sums.cuh"

// Attention where latency rules: each warp loads its own keys and values straight into registers. Lane 4g + t takes
// the g-th eighth of its keys' values, which then need no transposing.
namespace cv::dnn_cuda::kernels {

template <class Config>
class AttentionWarp {
    using Sums = AttentionSums<Config>;
    static constexpr int kEighth = Sums::kValueTiles;
    static constexpr int kValueWidth = (kEighth | 8) & -(kEighth | 8);
    using ValueRow = Vec<Words<Half, kValueWidth>, kEighth / kValueWidth>;

public:
    static constexpr int kKeys = Config::kKeyTiles * kTileColumns;

    __device__ AttentionWarp(const AttentionArguments<Config>& arguments, Sums& sums, Index firstKey)
        : arguments_(arguments), sums_(sums) {
#pragma unroll
        for (int own = 0; own < Sums::kOwnRows; ++own) ownQueries_[own] = settled(sums.query(own));
        ownKeys_ = settled(sums.rowOf(arguments.keys, firstKey + Sums::g()) + Sums::t() * 8);
        ownValues_ = settled(sums.rowOf(arguments.values, firstKey + 2 * Sums::t()) + Sums::g() * kEighth);
    }

    /// The keys from `firstKey` on, which lie `passed` keys beyond the warp's first.
    __device__ void attend(Index firstKey, Index passed) {
        // Kept across turns, they would have to arrive before the first keys were asked for.
        typename Sums::Row queries[Sums::kOwnRows];
#pragma unroll
        for (int own = 0; own < Sums::kOwnRows; ++own) Sums::loadPieces(ownQueries_[own], queries[own]);
        // Keys past the end repeat the last, and are masked.
        const Index last = static_cast<Index>(arguments_.keyCount) - 1 - firstKey + passed;
        typename Sums::Row keys[Config::kKeyTiles];
        ValueRow values[Config::kKeyTiles][2];
#pragma unroll
        for (int tile = 0; tile < Config::kKeyTiles; ++tile) {
            const Index key = min(passed + tile * kTileColumns, last - Sums::g());
            Sums::loadPieces(ownKeys_ + key * arguments_.keys.stride(Sums::kRowAxis), keys[tile]);
        }
#pragma unroll
        for (int i = 0; i < 2 * Config::kKeyTiles; ++i) {
            const Index key = min(passed + i / 2 * kTileColumns + i % 2, last - 2 * Sums::t());
            values[i / 2][i % 2] = loadValues(ownValues_ + key * arguments_.values.stride(Sums::kRowAxis));
        }
        // Or the compiler puts off loading the values, and they take a trip to memory of their own.
        __syncwarp();
#pragma unroll
        for (int m = 0; m < Config::kTilesM; ++m) {
            Vec<float, 4> scores[Config::kKeyTiles] = {};
#pragma unroll
            for (int i = 0; i < Config::kKeyTiles * Sums::kChunks; ++i) {
                const int tile = i / Sums::kChunks;
                const int chunk = i % Sums::kChunks;
                multiplyHalves(scores[tile], queries[2 * m][chunk], queries[2 * m + 1][chunk], keys[tile][chunk]);
            }
            sums_.template weigh<false>(scores, m, firstKey);
#pragma unroll
            for (int tile = 0; tile < Config::kKeyTiles; tile += 2) {
#pragma unroll
                for (int e = 0; e < kEighth; ++e)
                    sums_.add(m, e, scores + tile, {pairOf(values[tile], e), pairOf(values[tile + 1], e)});
            }
        }
    }

private:
    /// Keeps the compiler from putting off an address's arithmetic until it is used.
    __device__ static const Half* settled(const Half* address) {
        asm volatile("" : "+l"(address));
        __builtin_assume(__isGlobal(address));
        return address;
    }

    __device__ static ValueRow loadValues(const Half* first) {
        ValueRow row;
#pragma unroll
        for (int i = 0; i < kEighth / kValueWidth; ++i)
            row[i] = loadWordsIf<kValueWidth>(true, first + i * kValueWidth);
        return row;
    }

    __device__ static unsigned pairOf(const ValueRow (&rows)[2], int e) {
        return bitCast<unsigned>(
            Vec<Half, 2>{bitCast<Vec<Half, kEighth>>(rows[0])[e], bitCast<Vec<Half, kEighth>>(rows[1])[e]});
    }

    const AttentionArguments<Config>& arguments_;
    Sums& sums_;
    const Half *ownQueries_[Sums::kOwnRows], *ownKeys_, *ownValues_;
};

template <class Config, class Body>
__device__ void attention(const AttentionArguments<Config>& arguments, const Body& body) {
    using Warp = AttentionWarp<Config>;
    const AttentionSeat<Config> seat(arguments, body.space);
    AttentionSums<Config> sums(arguments, seat.head, seat.firstRowOfWarp(), seat.rows);
    const Index firstKey = seat.warpK * Warp::kKeys;
    Warp warp(arguments, sums, firstKey);

    awaitPrevious();
#pragma unroll 1
    for (Index key = firstKey; key < static_cast<Index>(arguments.keyCount); key += Config::kWarpsK * Warp::kKeys)
        warp.attend(key, key - firstKey);
    seat.template deliver<ValueOrder::ByEighth>(sums, body);
}

}  // namespace cv::dnn_cuda::kernels
