#pragma once

#include "body.cuh"

namespace cv::dnn_cuda::kernels {

template <class Config>
struct ScanArguments {
    Operand<typename Config::Input, Config::kRank> input;
    Int64 rows;
    Literal<typename Config::Sum> identity;
};

/// A running sum or product of the last axis. Config::kTeam threads share a row: a warp where it is dense in memory,
/// and one where rows lie side by side.
template <class Config, class Body>
__device__ void scan(const ScanArguments<Config>& arguments, const Body& body) {
    using Sum = Config::Sum;
    using Combiner = Config::Combiner;
    constexpr int kLast = Body::kRank - 1;
    constexpr int kTeam = Config::kTeam;
    const Index row =
        static_cast<Index>(blockIdx.x) * (Config::kThreads / kTeam) + static_cast<Index>(threadIdx.x / kTeam);
    const auto member = static_cast<int>(threadIdx.x % kTeam);
    awaitPrevious();
    if (row >= arguments.rows) return;

    Coord<Body::kRank> at;
    body.space.template locate<0, kLast>(row, at);
    const Index length = body.space.extents[kLast].value();
    Sum carry = arguments.identity.value;
    for (Index first = 0; first < length; first += kTeam) {
        at[kLast] = min(first + member, length - 1);
        auto sum = convert<Sum>(arguments.input.data[arguments.input.offset(at)]);
#pragma unroll
        for (int distance = 1; distance < kTeam; distance *= 2) {
            const auto before = static_cast<Sum>(__shfl_up_sync(kAllLanes, sum, distance));
            if (member >= distance) sum = Combiner::combine(before, sum);
        }
        carry = Combiner::combine(carry, sum);
        if (first + member < length) finish(body, at, Vec<Sum, 1>{carry});
        if constexpr (kTeam > 1) carry = static_cast<Sum>(__shfl_sync(kAllLanes, carry, kTeam - 1));
    }
}

}  // namespace cv::dnn_cuda::kernels
