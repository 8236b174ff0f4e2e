#pragma once

#include "async_copy.cuh"
#include "attention_sums.cuh"

// Attention over many queries: the warps of a block share its keys and values, which travel to one of two stages in
// shared memory while those of the other are used.
namespace cv::dnn_cuda::kernels {

template <class Config>
using StagedAttentionArguments = AttentionArguments<Config>;

/// Config::kKeyTiles tiles of keys, and then their values. The pitches spread each load over all banks.
template <class Config>
class KeyStage {
    using Sums = AttentionSums<Config>;
    static constexpr int kKeyPitch = (Sums::kChunks | 1) * kPiecesPerChunk;
    static constexpr int kValuePitch = Sums::kValueTiles | 1;

public:
    static constexpr int kKeys = Config::kKeyTiles * kTileColumns;

    __device__ explicit KeyStage(Index firstKey)
        : firstKey_(firstKey),
          keys_(sharedMemory<Piece>() + scalar::wrapping(firstKey) / kKeys % 2 * (kKeys * (kKeyPitch + kValuePitch))),
          values_(keys_ + kKeys * kKeyPitch) {}

    __device__ void request(const AttentionArguments<Config>& arguments, const Sums& sums) const {
        const Index left = static_cast<Index>(arguments.keyCount) - firstKey_;
        if (left <= 0) return;
        requestRows<Sums::kChunks * kPiecesPerChunk, Config::kKeyDepth / 8, kKeyPitch>(
            keys_, sums.rowOf(arguments.keys, firstKey_), arguments.keys.stride(Sums::kRowAxis), left);
        requestRows<Sums::kValueTiles, Sums::kValueTiles, kValuePitch>(values_, sums.rowOf(arguments.values, firstKey_),
                                                                       arguments.values.stride(Sums::kRowAxis), left);
        commitCopies();
    }

    /// `Tiles` tiles of its keys, from number `first` on.
    template <bool Whole, int Tiles>
    __device__ void attend(Sums& sums, const typename Sums::Row (&queries)[Sums::kOwnRows], int first) const {
        Vec<float, 4> scores[Config::kTilesM][Tiles] = {};
#pragma unroll
        for (int i = 0; i < Tiles * Sums::kChunks; ++i) {
            const int tile = i % Tiles;
            const int chunk = i / Tiles;
            const Piece key =
                keys_[(first + tile * kTileColumns + Sums::g()) * kKeyPitch + chunk * kPiecesPerChunk + Sums::t()];
#pragma unroll
            for (int m = 0; m < Config::kTilesM; ++m)
                multiplyHalves(scores[m][tile], queries[2 * m][chunk], queries[2 * m + 1][chunk], key);
        }
#pragma unroll
        for (int m = 0; m < Config::kTilesM; ++m) sums.template weigh<Whole>(scores[m], m, firstKey_ + first);
#pragma unroll
        for (int tile = 0; tile < Tiles; tile += 2) {
#pragma unroll
            for (int e = 0; e < Sums::kValueTiles; e += 2) {
                const Vec<unsigned, 4> values = loadValues(first + tile * kTileColumns, e);
#pragma unroll
                for (int m = 0; m < Config::kTilesM; ++m) {
                    sums.add(m, e, scores[m] + tile, {values[0], values[1]});
                    if (e + 1 < Sums::kValueTiles) sums.add(m, e + 1, scores[m] + tile, {values[2], values[3]});
                }
            }
        }
    }

private:
    /// Rows of `Pieces` pieces, of which the source has `Given`. Those, and rows past the last, are zeros.
    template <int Pieces, int Given, int Pitch>
    __device__ static void requestRows(Piece* to, const Half* from, Index stride, Index rows) {
#pragma unroll
        for (unsigned first = 0; first < kKeys * Pieces; first += Config::kThreads) {
            const auto row = static_cast<int>((first + threadIdx.x) / Pieces);
            const auto piece = static_cast<int>((first + threadIdx.x) % Pieces);
            if (first + Config::kThreads > kKeys * Pieces && row >= kKeys) break;
            const bool exists = row < rows && piece < Given;
            copyAsync(to + row * Pitch + piece, from + (exists ? row * stride + piece * 8 : 0),
                      exists ? sizeof(Piece) : 0);
        }
    }

    /// Tiles `e` and `e + 1` of the values of 16 keys, transposed for the tensor cores.
    __device__ Vec<unsigned, 4> loadValues(int first, int e) const {
        const unsigned lane = threadIdx.x % kWarp;
        const Piece* const own =
            values_ + (first + lane % 16) * kValuePitch + e + (e + 1 < Sums::kValueTiles ? lane / 16 : 0);
        Vec<unsigned, 4> values;
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(values[0]), "=r"(values[1]), "=r"(values[2]), "=r"(values[3])
                     : "r"(sharedAddress(own))
                     : "memory");
        return values;
    }

    Index firstKey_;
    Piece *keys_, *values_;
};

template <class Config, class Body>
__device__ void stagedAttention(const StagedAttentionArguments<Config>& arguments, const Body& body) {
    using Sums = AttentionSums<Config>;
    using Stage = KeyStage<Config>;
    const AttentionSeat<Config> seat(arguments, body.space);
    Sums sums(arguments, seat.head, seat.firstRowOfWarp(), seat.rows);

    awaitPrevious();
    Stage(0).request(arguments, sums);
    typename Sums::Row queries[Sums::kOwnRows];
#pragma unroll
    for (int own = 0; own < Sums::kOwnRows; ++own) Sums::loadPieces(sums.query(own), queries[own]);

#pragma unroll 1
    for (Index key = 0; key < static_cast<Index>(arguments.keyCount); key += Stage::kKeys) {
        awaitCopies<0>();
        __syncthreads();
        Stage(key + Stage::kKeys).request(arguments, sums);
        if (seat.firstRowOfWarp() >= seat.rows) continue;
        const Index left = static_cast<Index>(arguments.keyCount) - key;
        if (left >= Stage::kKeys) {
            Stage(key).template attend<true, Config::kKeyTiles>(sums, queries, 0);
            continue;
        }
#pragma unroll 1
        for (int first = 0; first < left; first += 2 * kTileColumns)
            Stage(key).template attend<false, 2>(sums, queries, first);
    }
    __syncthreads();
    seat.template deliver<ValueOrder::ByTile>(sums, body);
}

}  // namespace cv::dnn_cuda::kernels
