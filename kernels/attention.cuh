#pragma once

#include "tile_math.cuh"

// softmax(scale * Q K' + bias) V in FP16, with the scores never leaving the registers.
//
// A block's warps divide its queries and the keys. Each walks its keys Config::kKeyTiles tiles at a time, keeping a
// running maximum and sum for each query, and their results are merged at the end. Q and K reach the tensor cores as
// in tile_math.cuh. For V, lane 4g + t loads the g-th eighth of its keys' rows, and column g of tile e is element e
// of that eighth, so V needs no transposing either.
namespace cv::dnn_cuda::kernels {

/// The space is (heads..., queries, value depth). Keys and values count keys on the axis of the queries, and the
/// bias on the last.
template <class Config>
struct AttentionArguments {
    Operand<Half, Config::kRank> queries, keys, values;
    Operand<typename Config::Bias, Config::kRank> bias;
    Int64 keyCount;
    Divisor rowBlocks;
    Literal<float> scale;
};

__device__ inline float minusInfinity() { return __uint_as_float(0xff800000U); }

/// What a warp knows of one query's softmax.
struct RunningSoftmax {
    float largest = minusInfinity();
    float sum = 0;

    /// exp(x - largest), and zero while everything is masked.
    __device__ float weigh(float x) const { return scalar::quickExp(x - (largest == minusInfinity() ? 0 : largest)); }

    /// Returns the factor by which that shrinks the earlier weights.
    __device__ float raiseTo(float x) {
        const float before = largest;
        largest = scalar::maximum(largest, x);
        const float factor = weigh(before);
        sum *= factor;
        return factor;
    }
};

template <class Config>
class AttentionWarp {
    static constexpr int kRowAxis = Config::kRank - 2;
    static constexpr int kChunkDepth = kPiecesPerChunk * sizeof(Piece) / sizeof(Half);
    static constexpr int kChunks = (Config::kKeyDepth + kChunkDepth - 1) / kChunkDepth;
    static constexpr int kEighth = Config::kValueDepth / 8;
    static constexpr int kValueWidth = (kEighth | 8) & -(kEighth | 8);
    static constexpr int kOwnRows = 2 * Config::kTilesM;
    using Scores = Vec<float, 4>[Config::kKeyTiles];
    using ValueRow = Vec<Words<Half, kValueWidth>, kEighth / kValueWidth>;

public:
    static constexpr int kRows = Config::kTilesM * kTileRows;
    static constexpr int kKeys = Config::kKeyTiles * kTileColumns;

    /// `head` is zero on the last two axes.
    __device__ AttentionWarp(const AttentionArguments<Config>& arguments, const Coord<Config::kRank>& head,
                             Index firstRow, Index rows, Index firstKey)
        : arguments_(arguments),
          head_(head),
          g_(static_cast<int>(threadIdx.x % kWarp / kPiecesPerChunk)),
          t_(static_cast<int>(threadIdx.x % kPiecesPerChunk)) {
#pragma unroll
        for (int row = 0; row < kOwnRows; ++row) {
            rows_[row] = min(firstRow + row * (kTileRows / 2) + g_, rows - 1);
            ownQueries_[row] = settled(rowOf(arguments.queries, rows_[row]) + t_ * 8);
        }
        ownKeys_ = settled(rowOf(arguments.keys, firstKey + g_) + t_ * 8);
        ownValues_ = settled(rowOf(arguments.values, firstKey + 2 * t_) + g_ * kEighth);
    }

    /// The keys from `firstKey` on, which lie `passed` keys beyond the warp's first.
    __device__ void attend(Index firstKey, Index passed) {
        // Kept across turns, they would have to arrive before the first keys were asked for.
        Piece queries[kOwnRows][kChunks];
#pragma unroll
        for (int row = 0; row < kOwnRows; ++row) loadPieces(ownQueries_[row], queries[row]);
        // Keys past the end repeat the last, and are masked.
        const Index last = static_cast<Index>(arguments_.keyCount) - 1 - firstKey + passed;
        Piece keys[Config::kKeyTiles][kChunks];
        ValueRow values[Config::kKeyTiles][2];
#pragma unroll
        for (int tile = 0; tile < Config::kKeyTiles; ++tile)
            loadPieces(ownKeys_ + min(passed + tile * kTileColumns, last - g_) * arguments_.keys.stride(kRowAxis),
                       keys[tile]);
#pragma unroll
        for (int i = 0; i < 2 * Config::kKeyTiles; ++i) {
            const Index key = min(passed + i / 2 * kTileColumns + i % 2, last - 2 * t_);
            values[i / 2][i % 2] = loadValues(ownValues_ + key * arguments_.values.stride(kRowAxis));
        }
        // Or the compiler puts off loading the values, and they take a trip to memory of their own.
        __syncwarp();
#pragma unroll
        for (int m = 0; m < Config::kTilesM; ++m) {
            Scores scores = {};
#pragma unroll
            for (int i = 0; i < Config::kKeyTiles * kChunks; ++i) {
                multiplyHalves(scores[i / kChunks], queries[2 * m][i % kChunks], queries[2 * m + 1][i % kChunks],
                               keys[i / kChunks][i % kChunks]);
            }
            weighRow(scores, 2 * m, firstKey);
            weighRow(scores, 2 * m + 1, firstKey);
            addValues(scores, values, m);
        }
    }

    /// As (row, value depth) with the given pitch, and a RunningSoftmax for each row.
    __device__ void deposit(float* sums, int pitch, RunningSoftmax* softmaxes) const {
#pragma unroll
        for (int own = 0; own < kOwnRows; ++own) {
            const int row = own * (kTileRows / 2) + g_;
            RunningSoftmax softmax = softmaxes_[own];
            softmax.sum += __shfl_xor_sync(kAllLanes, softmax.sum, 1);
            softmax.sum += __shfl_xor_sync(kAllLanes, softmax.sum, 2);
            if (t_ == 0) softmaxes[row] = softmax;
            constexpr int kWidth = kEighth % 2 == 0 ? 4 : 2;
#pragma unroll
            for (int first = 0; first < 2 * kEighth; first += kWidth) {
                Vec<float, kWidth> part;
#pragma unroll
                for (int i = 0; i < kWidth; ++i)
                    part[i] = sums_[own / 2][(first + i) % kEighth][own % 2 * 2 + (first + i) / kEighth];
                storeVector(sums + row * pitch + 2 * kEighth * t_ + first, part);
            }
        }
    }

private:
    /// The i-th of the keys that this lane has scores for.
    __device__ Index ownKey(Index firstKey, int i) const { return firstKey + i / 2 * kTileColumns + 2 * t_ + i % 2; }

    template <class T>
    __device__ const T* rowOf(const Operand<T, Config::kRank>& operand, Index row) const {
        return operand.data + operand.offset(head_) + row * operand.stride(kRowAxis);
    }

    /// Keeps the compiler from putting off an address's arithmetic until it is used.
    __device__ static const Half* settled(const Half* address) {
        asm volatile("" : "+l"(address));
        __builtin_assume(__isGlobal(address));
        return address;
    }

    __device__ void loadPieces(const Half* first, Piece (&pieces)[kChunks]) const {
#pragma unroll
        for (int chunk = 0; chunk < kChunks; ++chunk) {
            const bool inside =
                Config::kKeyDepth % kChunkDepth == 0 || chunk * kChunkDepth + t_ * 8 < Config::kKeyDepth;
            pieces[chunk] = loadWordsIf<8>(inside, first + chunk * kChunkDepth)[0];
        }
    }

    __device__ static ValueRow loadValues(const Half* first) {
        ValueRow row;
#pragma unroll
        for (int i = 0; i < kEighth / kValueWidth; ++i)
            row[i] = loadWordsIf<kValueWidth>(true, first + i * kValueWidth);
        return row;
    }

    /// Turns a row's products into weights, and shrinks what the row has summed so far to match.
    __device__ void weighRow(Scores& scores, int row, Index firstKey) {
        const int half = row % 2 * 2;
        float largest = minusInfinity();
#pragma unroll
        for (int i = 0; i < 2 * Config::kKeyTiles; ++i) {
            float& score = scores[i / 2][half + i % 2];
            const Index key = ownKey(firstKey, i);
            const bool exists = key < static_cast<Index>(arguments_.keyCount);
            score *= arguments_.scale.value;
            if constexpr (Config::kHasBias)
                score += convert<float>(
                    rowOf(arguments_.bias, rows_[row])[exists ? key * arguments_.bias.stride(kRowAxis + 1) : 0]);
            if (!exists) score = minusInfinity();
            largest = scalar::maximum(largest, score);
        }
        largest = scalar::maximum(largest, __shfl_xor_sync(kAllLanes, largest, 1));
        largest = scalar::maximum(largest, __shfl_xor_sync(kAllLanes, largest, 2));
        RunningSoftmax& softmax = softmaxes_[row];
        const float factor = softmax.raiseTo(largest);
#pragma unroll
        for (int i = 0; i < 2 * kEighth; ++i) sums_[row / 2][i / 2][half + i % 2] *= factor;
#pragma unroll
        for (int i = 0; i < 2 * Config::kKeyTiles; ++i) {
            float& score = scores[i / 2][half + i % 2];
            score = softmax.weigh(score);
            softmax.sum += score;
        }
    }

    __device__ void addValues(const Scores& weights, const ValueRow (&values)[Config::kKeyTiles][2], int m) {
        const auto pairOf = [&](int tile, int e) {
            return bitCast<unsigned>(Vec<Half, 2>{bitCast<Vec<Half, kEighth>>(values[tile][0])[e],
                                                  bitCast<Vec<Half, kEighth>>(values[tile][1])[e]});
        };
#pragma unroll
        for (int tile = 0; tile < Config::kKeyTiles; tile += 2) {
            const auto first = bitCast<uint2>(convertLanes<Half, 4>(weights[tile]));
            const auto second = bitCast<uint2>(convertLanes<Half, 4>(weights[tile + 1]));
#pragma unroll
            for (int e = 0; e < kEighth; ++e)
                multiplyHalves(sums_[m][e], {first.x, first.y, second.x, second.y},
                               {pairOf(tile, e), pairOf(tile + 1, e)});
        }
    }

    const AttentionArguments<Config>& arguments_;
    Coord<Config::kRank> head_;
    int g_, t_;
    Index rows_[kOwnRows];
    const Half *ownQueries_[kOwnRows], *ownKeys_, *ownValues_;
    RunningSoftmax softmaxes_[kOwnRows];
    Vec<float, 4> sums_[Config::kTilesM][kEighth] = {};
};

/// One query's result, from the parts of the warps that divided the keys. They lie `rows` rows apart.
template <class Config, int Width>
__device__ Vec<float, Width> mergeParts(const float* sums, const RunningSoftmax* softmaxes, int rows) {
    RunningSoftmax whole;
#pragma unroll
    for (int part = 0; part < Config::kWarpsK; ++part)
        whole.largest = scalar::maximum(whole.largest, softmaxes[part * rows].largest);
    Vec<float, Width> total = {};
#pragma unroll
    for (int part = 0; part < Config::kWarpsK; ++part) {
        const float factor = whole.weigh(softmaxes[part * rows].largest);
        whole.sum += factor * softmaxes[part * rows].sum;
        const Vec<float, Width> more = loadVector<Width>(sums + part * rows * Config::kPitch);
#pragma unroll
        for (int i = 0; i < Width; ++i) total[i] += factor * more[i];
    }
    const float scale = Config::kMaskedRowsAreZero && whole.sum == 0 ? 0 : __fdividef(1, whole.sum);
#pragma unroll
    for (int i = 0; i < Width; ++i) total[i] *= scale;
    return total;
}

template <class Config, class Body>
__device__ void attention(const AttentionArguments<Config>& arguments, const Body& body) {
    using Warp = AttentionWarp<Config>;
    constexpr int kRowAxis = Body::kRank - 2;
    constexpr int kRows = Config::kWarpsM * Warp::kRows;
    const auto warpM = static_cast<int>(threadIdx.x / kWarp % Config::kWarpsM);
    const auto warpK = static_cast<int>(threadIdx.x / kWarp / Config::kWarpsM);
    auto block = static_cast<Index>(blockIdx.x);
    const Index firstRow = arguments.rowBlocks.divide(block) * kRows;
    const Index rows = body.space.extents[kRowAxis].value();
    Coord<Body::kRank> at = {};
    body.space.template locate<0, kRowAxis>(block, at);
    const Index firstKey = warpK * Warp::kKeys;
    Warp warp(arguments, at, firstRow + warpM * Warp::kRows, rows, firstKey);

    awaitPrevious();
#pragma unroll 1
    for (Index key = firstKey; key < static_cast<Index>(arguments.keyCount); key += Config::kWarpsK * Warp::kKeys)
        warp.attend(key, key - firstKey);

    auto* const sums = sharedMemory<float>();
    auto* const softmaxes = reinterpret_cast<RunningSoftmax*>(sums + Config::kWarpsK * kRows * Config::kPitch);
    const int ownRow = warpK * kRows + warpM * Warp::kRows;
    warp.deposit(sums + ownRow * Config::kPitch, Config::kPitch, softmaxes + ownRow);
    __syncthreads();

    constexpr int kItemsAcross = Config::kValueDepth / Body::kWidth;
    for (auto item = static_cast<int>(threadIdx.x); item < kRows * kItemsAcross; item += Config::kThreads) {
        const int row = item / kItemsAcross;
        at[kRowAxis] = firstRow + row;
        at[kRowAxis + 1] = item % kItemsAcross * Body::kWidth;
        if (at[kRowAxis] < rows)
            finish(body, at,
                   mergeParts<Config, Body::kWidth>(sums + row * Config::kPitch + at[kRowAxis + 1], softmaxes + row,
                                                    kRows));
    }
}

}  // namespace cv::dnn_cuda::kernels
