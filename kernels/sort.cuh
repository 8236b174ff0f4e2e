#pragma once

#include "body.cuh"

// A stable sort of the last axis. Blocks sort runs, and those are merged, several at a time, until a row is one run.
namespace cv::dnn_cuda::kernels {

template <class Config>
struct alignas(2 * sizeof(typename Config::Bits)) SortEntry {
    using Bits = Config::Bits;

    Bits key;  ///< these compare as the values are to be sorted
    int index;

    /// In the order of scalar::sortsBefore.
    __device__ static SortEntry of(typename Config::Key value, int index) {
        using Key = Config::Key;
        constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
        Bits bits = 0;
        if constexpr (Float<Key>) {
            bits = bitCast<Bits>(value == 0 ? Key{0} : value);
            bits = value != value ? ~Bits{0} : (bits & kSign) != 0 ? ~bits : bits | kSign;
        } else {
            bits = static_cast<Bits>(value) ^ (static_cast<Key>(-1) < Key{0} ? kSign : 0);
        }
        return {Config::kDescending ? ~bits : bits, index};
    }

    __device__ static SortEntry afterAll() { return {~Bits{0}, 0x7fffffff}; }

    __device__ bool operator<(const SortEntry& other) const {
        return (key < other.key) | ((key == other.key) & (index < other.index));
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
    Divisor runsPerRow;
    SortSink<Config> sink;
};

/// A bitonic network, with one block for each run and one thread for each entry. Their number is a power of two.
template <class Config, class Body>
__device__ void sortRuns(const SortRunsArguments<Config>& arguments, const Body& body) {
    using Entry = SortEntry<Config>;
    constexpr int kLast = Body::kRank - 1;
    const auto length = static_cast<int>(blockDim.x);
    const auto thread = static_cast<int>(threadIdx.x);
    auto row = static_cast<Index>(blockIdx.x);
    const int position = static_cast<int>(arguments.runsPerRow.divide(row)) * length + thread;
    const bool exists = position < body.space.extents[kLast].value();
    Coord<Body::kRank> at;
    body.space.template locate<0, kLast>(row, at);
    at[kLast] = position;

    awaitPrevious();
    Entry own = exists
                    ? Entry::of(convert<typename Config::Key>(arguments.keys.data[arguments.keys.offset(at)]), position)
                    : Entry::afterAll();
    int half = 0;  // of the shared memory: with two in turn, one barrier an exchange is enough
    for (int merged = 2; merged <= length; merged *= 2) {
        const auto meet = [&](const Entry& other, int distance) {
            const bool keepsLesser = ((thread & distance) == 0) == ((thread & merged) == 0);
            if ((other < own) == keepsLesser) own = other;
        };
        for (int distance = merged / 2; distance >= kWarp; distance /= 2, half = length - half) {
            sharedMemory<Entry>()[half + thread] = own;
            __syncthreads();
            meet(Entry{sharedMemory<Entry>()[half + (thread ^ distance)]}, distance);
        }
#pragma unroll
        for (int distance = kWarp / 2; distance > 0; distance /= 2) {
            if (distance < merged)
                meet({__shfl_xor_sync(kAllLanes, own.key, distance), __shfl_xor_sync(kAllLanes, own.index, distance)},
                     distance);
        }
    }
    if (exists) arguments.sink.put(body, row, position, own);
}

template <class Config>
struct MergeRunsArguments {
    const SortEntry<Config>* entries;
    Int64 count;
    Int64 runLength;  ///< a power of two
    SortSink<Config> sink;
};

/// Each entry finds its place by counting the lesser ones of Config::kRuns runs, in searches that go side by side.
template <class Config, class Body>
__device__ void mergeRuns(const MergeRunsArguments<Config>& arguments, const Body& body) {
    Index row = static_cast<Index>(blockIdx.x) * Config::kThreads + static_cast<Index>(threadIdx.x);
    awaitPrevious();
    if (row >= arguments.count) return;
    const Divisor& rowLength = body.space.extents[Body::kRank - 1];
    const Index position = rowLength.divide(row);
    const Int64 length = arguments.runLength;
    const auto first = static_cast<Index>(position & ~(length * Config::kRuns - 1));
    const SortEntry<Config>* const entries = arguments.entries + row * rowLength.value() + first;
    const SortEntry<Config> own = entries[position - first];

    Index starts[Config::kRuns];
    Index sizes[Config::kRuns];
    Index lesser[Config::kRuns] = {};
#pragma unroll
    for (int run = 0; run < Config::kRuns; ++run) {
        starts[run] = static_cast<Index>(min(run * length, Int64{rowLength.value() - first}));
        sizes[run] = min(rowLength.value() - first - starts[run], static_cast<Index>(length));
    }
    for (auto step = static_cast<Index>(length); step > 0; step /= 2) {
        SortEntry<Config> met[Config::kRuns];
#pragma unroll
        for (int run = 0; run < Config::kRuns; ++run)
            met[run] = step <= sizes[run] - lesser[run] ? entries[starts[run] + lesser[run] + step - 1] : own;
#pragma unroll
        for (int run = 0; run < Config::kRuns; ++run) lesser[run] += met[run] < own ? step : 0;
    }
    Index place = first;
#pragma unroll
    for (const Index count : lesser) place += count;
    arguments.sink.put(body, row, place, own);
}

}  // namespace cv::dnn_cuda::kernels
