#pragma once

#include "tile_math.cuh"

// softmax(scale * Q K' + bias) V in FP16, with the scores never leaving the registers: what attention.cuh and
// staged_attention.cuh share. A warp walks its keys a few tiles at a time, with a running maximum and sum for each
// query. Q and K reach the tensor cores as in tile_math.cuh.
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

/// Which element of the values is column g of tile e: 8e + g, or element e of the g-th eighth.
enum class ValueOrder { ByTile, ByEighth };

/// A warp's queries, and what it has summed for them.
template <class Config>
class AttentionSums {
    static constexpr int kChunkDepth = kPiecesPerChunk * sizeof(Piece) / sizeof(Half);

public:
    static constexpr int kRowAxis = Config::kRank - 2;
    static constexpr int kChunks = (Config::kKeyDepth + kChunkDepth - 1) / kChunkDepth;
    static constexpr int kValueTiles = Config::kValueDepth / kTileColumns;
    static constexpr int kOwnRows = 2 * Config::kTilesM;
    using Row = Piece[kChunks];

    /// `head` is zero on the last two axes.
    __device__ AttentionSums(const AttentionArguments<Config>& arguments, const Coord<Config::kRank>& head,
                             Index firstRow, Index rows)
        : arguments_(arguments), head_(head) {
#pragma unroll
        for (int own = 0; own < kOwnRows; ++own) rows_[own] = min(firstRow + own * (kTileRows / 2) + g(), rows - 1);
    }

    /// This is lane 4g + t.
    __device__ static int g() { return static_cast<int>(threadIdx.x % kWarp / kPiecesPerChunk); }
    __device__ static int t() { return static_cast<int>(threadIdx.x % kPiecesPerChunk); }

    template <class T>
    __device__ const T* rowOf(const Operand<T, Config::kRank>& operand, Index row) const {
        return operand.data + operand.offset(head_) + row * operand.stride(kRowAxis);
    }

    /// This lane's first piece of one of its queries.
    __device__ const Half* query(int own) const { return rowOf(arguments_.queries, rows_[own]) + t() * 8; }

    __device__ static void loadPieces(const Half* first, Row& pieces) {
#pragma unroll
        for (int chunk = 0; chunk < kChunks; ++chunk) {
            const bool inside =
                Config::kKeyDepth % kChunkDepth == 0 || chunk * kChunkDepth + t() * 8 < Config::kKeyDepth;
            pieces[chunk] = loadWordsIf<8>(inside, first + chunk * kChunkDepth)[0];
        }
    }

    /// Turns the products of tile `m` of the queries into weights, and shrinks the sums so far to match.
    /// Unless they are `Whole`, the keys may end among them.
    template <bool Whole, int Tiles>
    __device__ void weigh(Vec<float, 4> (&scores)[Tiles], int m, Index firstKey) {
        weighRow<Whole>(scores, 2 * m, firstKey);
        weighRow<Whole>(scores, 2 * m + 1, firstKey);
    }

    /// Adds tile `e` of the values of 16 keys, whose weights are in two tiles.
    __device__ void add(int m, int e, const Vec<float, 4>* weights, const Vec<unsigned, 2>& values) {
        const auto first = bitCast<uint2>(convertLanes<Half, 4>(weights[0]));
        const auto second = bitCast<uint2>(convertLanes<Half, 4>(weights[1]));
        multiplyHalves(sums_[m][e], {first.x, first.y, second.x, second.y}, values);
    }

    /// As rows of Config::kPitch, and a RunningSoftmax for each.
    template <ValueOrder Order>
    __device__ void deposit(float* sums, RunningSoftmax* softmaxes) const {
        constexpr bool kByTile = Order == ValueOrder::ByTile;
        constexpr int kWidth = !kByTile && kValueTiles % 2 == 0 ? 4 : 2;
#pragma unroll
        for (int own = 0; own < kOwnRows; ++own) {
            const int row = own * (kTileRows / 2) + g();
            RunningSoftmax softmax = softmaxes_[own];
            softmax.sum += __shfl_xor_sync(kAllLanes, softmax.sum, 1);
            softmax.sum += __shfl_xor_sync(kAllLanes, softmax.sum, 2);
            if (t() == 0) softmaxes[row] = softmax;
#pragma unroll
            for (int first = 0; first < 2 * kValueTiles; first += kWidth) {
                Vec<float, kWidth> part;
#pragma unroll
                for (int i = first; i < first + kWidth; ++i)
                    part[i - first] = sums_[own / 2][kByTile ? i / 2 : i % kValueTiles]
                                           [own % 2 * 2 + (kByTile ? i % 2 : i / kValueTiles)];
                const int column = kByTile ? first / 2 * kTileColumns + 2 * t() : 2 * kValueTiles * t() + first;
                storeVector(sums + row * Config::kPitch + column, part);
            }
        }
    }

private:
    template <bool Whole, int Tiles>
    __device__ void weighRow(Vec<float, 4> (&scores)[Tiles], int row, Index firstKey) {
        const int half = row % 2 * 2;
        float largest = minusInfinity();
#pragma unroll
        for (int i = 0; i < 2 * Tiles; ++i) {
            float& score = scores[i / 2][half + i % 2];
            const Index key = firstKey + i / 2 * kTileColumns + 2 * t() + i % 2;
            const bool exists = Whole || key < static_cast<Index>(arguments_.keyCount);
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
        for (int i = 0; i < 2 * kValueTiles; ++i) sums_[row / 2][i / 2][half + i % 2] *= factor;
#pragma unroll
        for (int i = 0; i < 2 * Tiles; ++i) {
            float& score = scores[i / 2][half + i % 2];
            score = softmax.weigh(score);
            softmax.sum += score;
        }
    }

    const AttentionArguments<Config>& arguments_;
    Coord<Config::kRank> head_;
    Index rows_[kOwnRows];
    RunningSoftmax softmaxes_[kOwnRows];
    Vec<float, 4> sums_[Config::kTilesM][kValueTiles] = {};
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

/// A block's queries. Its warps divide them, and the keys.
template <class Config>
struct AttentionSeat {
    static constexpr int kRowAxis = Config::kRank - 2;
    static constexpr int kRowsOfWarp = Config::kTilesM * kTileRows;
    static constexpr int kRows = Config::kWarpsM * kRowsOfWarp;

    int warpM = static_cast<int>(threadIdx.x / kWarp % Config::kWarpsM);
    int warpK = Config::kWarpsK > 1 ? static_cast<int>(threadIdx.x / kWarp / Config::kWarpsM) : 0;
    Index firstRow, rows;
    Coord<Config::kRank> head = {};

    __device__ AttentionSeat(const AttentionArguments<Config>& arguments, const Space<Config::kRank>& space)
        : rows(space.extents[kRowAxis].value()) {
        auto block = static_cast<Index>(blockIdx.x);
        firstRow = arguments.rowBlocks.divide(block) * kRows;
        space.template locate<0, kRowAxis>(block, head);
    }

    __device__ Index firstRowOfWarp() const { return firstRow + warpM * kRowsOfWarp; }

    /// Merges the warps' sums in shared memory, and hands them to the body.
    template <ValueOrder Order, class Body>
    __device__ void deliver(const AttentionSums<Config>& own, const Body& body) const {
        auto* const sums = sharedMemory<float>();
        auto* const softmaxes = reinterpret_cast<RunningSoftmax*>(sums + Config::kWarpsK * kRows * Config::kPitch);
        const int ownRow = warpK * kRows + warpM * kRowsOfWarp;
        own.template deposit<Order>(sums + ownRow * Config::kPitch, softmaxes + ownRow);
        __syncthreads();

        constexpr int kItemsAcross = Config::kValueDepth / Body::kWidth;
        Coord<Config::kRank> at = head;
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
};

}  // namespace cv::dnn_cuda::kernels
