#pragma once

#include "body.cuh"

// Greedy non-maximum suppression, with one block for each row. It takes the boxes in chunks: all threads compare a
// chunk with the boxes kept so far and with itself, and one warp then settles it from those bits.
namespace cv::dnn_cuda::kernels {

struct alignas(16) RankedBox {
    float corners[4];
    int group;  ///< zero if it is out
    int position;
};

/// The space is (rows, boxes), or (rows, limit) if it lists the kept ones.
template <class Config>
struct SuppressArguments {
    Operand<float, 3> boxes;
    Operand<typename Config::Group, 2> groups;
    RankedBox* kept;  ///< scratch, with `limit` for each row
    Literal<float> threshold;
    Literal<float> pixel;
    Int64 count;
    Int64 limit;

    __device__ int groupAt(Index row, int box) const {
        return static_cast<int>(groups.data[groups.offset({row, box})]);
    }

    __device__ bool hides(const RankedBox& better, const RankedBox& worse) const {
        return better.group == worse.group &&
               scalar::overlap(better.corners, worse.corners, threshold.value, pixel.value);
    }
};

/// It lies in shared memory. The whole block calls each method, with a barrier in between.
template <class Config>
struct BoxChunk {
    static constexpr int kSize = 256;
    static constexpr int kWords = kSize / kWarp;

    RankedBox boxes[kSize];
    bool isHidden[kSize];                  ///< by a box of an earlier chunk
    unsigned hiddenBy[kSize][kWords + 1];  ///< for each box, a bit for each earlier one
    unsigned keptBits[kWords];
    int keptCount;  ///< with those of earlier chunks

    __device__ void load(const SuppressArguments<Config>& arguments, Index row, int first, int end) {
        const auto own = static_cast<int>(threadIdx.x);
        if (own >= kSize) return;
        const int position = min(first + own, end - 1);
        const auto corners = arguments.boxes.template load<4, Lanes::Strided, 2>({row, position, 0});
        boxes[own] = {{corners[0], corners[1], corners[2], corners[3]},
                      first + own < end ? arguments.groupAt(row, position) : 0,
                      position};
        isHidden[own] = boxes[own].group == 0;
    }

    __device__ void compareWithKept(const SuppressArguments<Config>& arguments, const RankedBox* kept) {
        const RankedBox own = boxes[threadIdx.x % kSize];
        if (own.group == 0) return;
        bool hidden = false;
#pragma unroll 4
        for (int k = static_cast<int>(threadIdx.x / kSize); k < keptCount; k += Config::kThreads / kSize)
            hidden |= arguments.hides(RankedBox{kept[k]}, own);
        if (hidden) isHidden[threadIdx.x % kSize] = true;
    }

    __device__ void compareWithItself(const SuppressArguments<Config>& arguments) {
        const auto lane = static_cast<int>(threadIdx.x % kWarp);
        for (int box = static_cast<int>(threadIdx.x / kWarp); box < kSize; box += Config::kThreads / kWarp) {
            if (isHidden[box]) continue;
            const RankedBox own = boxes[box];
            for (int word = 0; word <= box / kWarp; ++word) {
                const int other = word * kWarp + lane;
                const unsigned bits = __ballot_sync(kAllLanes, other < box && arguments.hides(boxes[other], own));
                if (lane == 0) hiddenBy[box][word] = bits;
            }
        }
    }

    __device__ void settle(RankedBox* kept, int limit) {
        if (threadIdx.x >= kWarp) return;
        const auto lane = static_cast<int>(threadIdx.x);
        int count = keptCount;
        for (int word = 0; word < kWords; ++word) {
            const int box = word * kWarp + lane;
            bool survives = !isHidden[box];
            for (int earlier = 0; survives && earlier < word; ++earlier)
                survives = (hiddenBy[box][earlier] & keptBits[earlier]) == 0;
            // A box depends on earlier lanes alone, so each round makes one more lane right, and most need a few.
            const unsigned rivals = survives ? hiddenBy[box][word] : 0;
            unsigned bits = __ballot_sync(kAllLanes, survives);
            for (unsigned before = 0; bits != before;) {
                before = bits;
                bits = __ballot_sync(kAllLanes, survives && (rivals & before) == 0);
            }
            const int rank = count + __popc(bits & ((1U << lane) - 1));
            const bool stays = (bits >> lane & 1) != 0 && rank < limit;
            if (stays) kept[rank] = boxes[box];
            bits = __ballot_sync(kAllLanes, stays);
            count += __popc(bits);
            if (lane == 0) keptBits[word] = bits;
            __syncwarp();
        }
        if (lane == 0) keptCount = count;
    }

    __device__ bool isKept(int box) const { return (keptBits[box / kWarp] >> box % kWarp & 1) != 0; }
};

template <class Config, class Body>
__device__ void suppress(const SuppressArguments<Config>& arguments, const Body& body) {
    using Chunk = BoxChunk<Config>;
    __shared__ Chunk chunk;
    __shared__ int end;  // of the boxes that take part
    const auto row = static_cast<Index>(blockIdx.x);
    const auto thread = static_cast<int>(threadIdx.x);
    const auto count = static_cast<int>(arguments.count);
    const auto limit = static_cast<int>(arguments.limit);
    RankedBox* const kept = arguments.kept + row * limit;

    if (thread == 0) end = chunk.keptCount = 0;
    __syncthreads();
    awaitPrevious();
    int ownEnd = 0;
#pragma unroll 4
    for (int box = thread; box < count; box += Config::kThreads)
        ownEnd = arguments.groupAt(row, box) != 0 ? box + 1 : ownEnd;
    if (ownEnd > 0) atomicMax(&end, ownEnd);
    __syncthreads();

    int first = 0;
    for (; first < end && chunk.keptCount < limit; first += Chunk::kSize) {
        chunk.load(arguments, row, first, end);
        __syncthreads();
        chunk.compareWithKept(arguments, kept);
        __syncthreads();
        chunk.compareWithItself(arguments);
        __syncthreads();
        chunk.settle(kept, limit);
        __syncthreads();
        if constexpr (!Config::kListsKept) {
            if (thread < Chunk::kSize && first + thread < count)
                finish(body, {row, first + thread}, Vec<bool, 1>{chunk.isKept(thread)});
        }
    }
    if constexpr (Config::kListsKept) {
        for (int rank = thread; rank < body.space.extents[1].value(); rank += Config::kThreads)
            finish(body, {row, rank}, Vec<int, 1>{rank < chunk.keptCount ? kept[rank].position : -1});
    } else {
        for (int box = first + thread; box < count; box += Config::kThreads)
            finish(body, {row, box}, Vec<bool, 1>{false});
    }
}

}  // namespace cv::dnn_cuda::kernels
