#pragma once

#include "body.cuh"

// Expressions that reduce: sums, softmax, normalisation. A team of threads walks a row once for each reduction,
// and once more to store. The first Config::kRowRank axes pick the row, and the others run along it.
namespace cv::dnn_cuda::kernels {

/// From its lowest bit up, a thread's index holds: one of several neighbouring rows, its place in the team, and
/// one of several more rows. A block has up to Config::kThreads.
template <class Config>
struct RowsArguments {
    Int64 rows;   ///< in vectors, if those run across rows
    Int64 items;  ///< of a row; in vectors, if those run along it
    Int64 neighbourBits;
    Int64 teamBits;
};

template <class Config, class Body>
class Row {
    static constexpr int kBatch = Config::kBatch;
    static constexpr int kRowWidth = Config::kVectorsAlongRow ? 1 : Body::kWidth;
    static constexpr int kItemWidth = Body::kWidth / kRowWidth;
    using Position = Coord<Body::kRank>;

public:
    __device__ Row(const RowsArguments<Config>& arguments, const Body& body)
        : body_(body),
          lowBit_(static_cast<int>(arguments.neighbourBits)),
          highBit_(lowBit_ + static_cast<int>(arguments.teamBits)),
          team_(1 << arguments.teamBits),
          member_(static_cast<int>(threadIdx.x) >> lowBit_ & (team_ - 1)),
          items_(static_cast<Index>(arguments.items)) {
        const auto thread = static_cast<int>(threadIdx.x);
        const Index row = static_cast<Index>(blockIdx.x) * static_cast<Index>(blockDim.x >> arguments.teamBits) +
                          (thread >> highBit_ << lowBit_) + (thread & ((1 << lowBit_) - 1));
        exists_ = row < arguments.rows;
#pragma unroll
        for (int i = 0; i < kBatch; ++i)
            body.space.template locate<0, Config::kRowRank>((exists_ ? row : 0) * kRowWidth, at_[i]);
        loadConstants(0);
        awaitPrevious();
        loadVariables();
    }

    /// `term(at, loaded)` over the row.
    template <class Combiner, class T, class Term>
    __device__ Vec<T, kRowWidth> reduce(T identity, const Term& term) {
        Vec<T, kRowWidth> total = filled<T, kRowWidth>(identity);
        walk([&](const Position& at, const typename Body::Loaded& loaded) {
            const auto values = term(at, loaded);
#pragma unroll
            for (int i = 0; i < Body::kWidth; ++i) total[i] = Combiner::combine(total[i], values[i]);
        });
        combineInTeam<Combiner>(total);
        return total;
    }

    template <class Term>
    __device__ void store(const Term& term) {
        const auto storeAt = [&](const Position& at, const typename Body::Loaded& loaded) {
            if (exists_) body_.store(at, term(at, loaded));
        };
        if constexpr (Config::kStoresWholeRow) {
            walk(storeAt);
        } else if (member_ == 0) {
            storeAt(at_[0], loaded_[0]);
        }
    }

private:
    __device__ void loadConstants(Index first) {
#pragma unroll
        for (int i = 0; i < kBatch; ++i) {
            const Index item = min(first + i * team_ + member_, items_ - 1);
            body_.space.template locate<Config::kRowRank, Body::kRank>(item * kItemWidth, at_[i]);
            body_.loadConstants(at_[i], loaded_[i]);
        }
        loadedFrom_ = first;
    }

    __device__ void loadVariables() {
#pragma unroll
        for (int i = 0; i < kBatch; ++i) body_.loadVariables(at_[i], loaded_[i]);
    }

    /// A row that fits in one batch of each member is loaded once, and stays in registers for all walks.
    template <class Visit>
    __device__ void walk(const Visit& visit) {
        constexpr bool kAlwaysFits = kBatch == 1;
#pragma unroll 1
        for (Index first = 0; first < (kAlwaysFits ? 1 : items_); first += kBatch * team_) {
            if (!kAlwaysFits && first != loadedFrom_) {
                loadConstants(first);
                loadVariables();
            }
#pragma unroll
            for (int i = 0; i < kBatch; ++i) {
                if (first + i * team_ + member_ < items_) visit(at_[i], loaded_[i]);
            }
        }
    }

    /// Leaves the same bits in every member.
    template <class Combiner, class T>
    __device__ void combineInTeam(Vec<T, kRowWidth>& total) {
        const int lowBit = Config::kVectorsAlongRow ? 0 : lowBit_;
#pragma unroll
        for (int step = 1; step < kWarp; step *= 2) {
            if (step < 1 << lowBit || step >= 1 << highBit_) continue;
#pragma unroll
            for (int i = 0; i < kRowWidth; ++i)
                total[i] = Combiner::combine(total[i], static_cast<T>(__shfl_xor_sync(kAllLanes, total[i], step)));
        }
        const int step = max(1 << lowBit, kWarp);
        if (step >= 1 << highBit_) return;

        // Two areas in turn, so that one barrier a reduction is enough.
        auto* const partials =
            reinterpret_cast<T*>(sharedMemory<UInt64>() + reductions_++ % 2 * kRowWidth * Config::kThreads);
        const auto thread = static_cast<int>(threadIdx.x);
        const int leader = (thread >> highBit_ << highBit_) + (thread & ((1 << lowBit) - 1));
#pragma unroll
        for (int i = 0; i < kRowWidth; ++i) partials[i * Config::kThreads + thread] = total[i];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < kRowWidth; ++i) total[i] = partials[i * Config::kThreads + leader];
#pragma unroll 4
        for (int other = leader + step; other < leader + (1 << highBit_); other += step) {
#pragma unroll
            for (int i = 0; i < kRowWidth; ++i)
                total[i] = Combiner::combine(total[i], partials[i * Config::kThreads + other]);
        }
    }

    const Body& body_;
    int lowBit_, highBit_, team_, member_;
    Index items_;
    Index loadedFrom_ = 0;
    int reductions_ = 0;
    bool exists_ = false;
    Position at_[kBatch];
    typename Body::Loaded loaded_[kBatch];
};

template <class Config, class Body>
__device__ void rows(const RowsArguments<Config>& arguments, const Body& body) {
    Row<Config, Body> row(arguments, body);
    body.run(row);
}

}  // namespace cv::dnn_cuda::kernels
