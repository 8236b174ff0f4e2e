#pragma once

#include "body.cuh"

// A stable sort of the last axis. Runs are sorted in shared memory, and merged in pairs until a row is one run.
namespace cv::dnn_cuda::kernels {

template <class Config>
struct alignas(2 * sizeof(int)) SortEntry {
    typename Config::Key key;
    int index;

    __device__ bool operator<(const SortEntry& other) const {
        if (scalar::sortsBefore(key, other.key)) return !Config::kDescending;
        if (scalar::sortsBefore(other.key, key)) return Config::kDescending;
        return index < other.index;
    }
};

/// Where a pass leaves its entries: in `entries`, as (row, position), or in the output if it is the last.
template <class Config>
struct SortSink {
    SortEntry<Config>* entries;
    Int64 isLast;

    template <class Body>
    __device__ void put(const Body& body, Index row, Index position, const SortEntry<Config>& entry) const {
        constexpr int kLast = Body::kRank - 1;
        if (isLast == 0) {
            entries[row * body.space.extents[kLast].value() + position] = entry;
            return;
        }
        Coord<Body::kRank> at;
        body.space.template locate<0, kLast>(row, at);
        at[kLast] = position;
        finish(body, at, Vec<Int64, 1>{entry.index});
    }
};

template <class Config>
struct SortRunsArguments {
    Operand<typename Config::Input, Config::kRank> keys;
    Int64 runLength;  ///< a power of two
    Divisor runsPerRow;
    SortSink<Config> sink;
};

/// A bitonic network, with one block for each run.
template <class Config, class Body>
__device__ void sortRuns(const SortRunsArguments<Config>& arguments, const Body& body) {
    constexpr int kLast = Body::kRank - 1;
    const auto length = static_cast<int>(arguments.runLength);
    const auto thread = static_cast<int>(threadIdx.x);
    const auto threads = static_cast<int>(blockDim.x);
    auto row = static_cast<Index>(blockIdx.x);
    const auto first = static_cast<int>(arguments.runsPerRow.divide(row)) * length;
    const int count = min(length, static_cast<int>(body.space.extents[kLast].value()) - first);
    auto* const entries = sharedMemory<SortEntry<Config>>();
    Coord<Body::kRank> at;
    body.space.template locate<0, kLast>(row, at);

    awaitPrevious();
    for (int i = thread; i < count; i += threads) {
        at[kLast] = first + i;
        entries[i] = {convert<typename Config::Key>(arguments.keys.data[arguments.keys.offset(at)]), first + i};
    }
    // Every comparison puts the lesser entry first, so the missing ones past `count` are already in place.
    for (int merged = 2; merged <= length; merged *= 2) {
        for (int distance = merged / 2; distance > 0; distance /= 2) {
            __syncthreads();
            for (int pair = thread; pair < length / 2; pair += threads) {
                const int low = 2 * pair - (pair & (distance - 1));
                const int high = low ^ (distance == merged / 2 ? merged - 1 : distance);
                if (high >= count) continue;
                const SortEntry<Config> a = entries[low];
                const SortEntry<Config> b = entries[high];
                entries[low] = b < a ? b : a;
                entries[high] = b < a ? a : b;
            }
        }
    }
    __syncthreads();
    for (int i = thread; i < count; i += threads) arguments.sink.put(body, row, first + i, entries[i]);
}

template <class Config>
struct MergeRunsArguments {
    const SortEntry<Config>* entries;
    Int64 count;
    Int64 runLength;
    SortSink<Config> sink;
};

/// Each entry finds its place by counting the lesser ones of the other run.
template <class Config, class Body>
__device__ void mergeRuns(const MergeRunsArguments<Config>& arguments, const Body& body) {
    Index row = static_cast<Index>(blockIdx.x) * Config::kThreads + static_cast<Index>(threadIdx.x);
    awaitPrevious();
    if (row >= arguments.count) return;
    const Divisor& rowLength = body.space.extents[Body::kRank - 1];
    const Index position = rowLength.divide(row);
    const SortEntry<Config>* const entries = arguments.entries + row * rowLength.value();
    const SortEntry<Config> own = entries[position];

    const auto length = static_cast<Index>(arguments.runLength);
    const Index other = (position & ~(length - 1)) ^ length;
    Index low = other;
    for (Index high = min(other + length, rowLength.value()); low < high;) {
        const Index middle = low + (high - low) / 2;
        if (entries[middle] < own) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    arguments.sink.put(body, row, (position & ~length) + low - other, own);
}

}  // namespace cv::dnn_cuda::kernels
