#pragma once

#include "product_epilogue.cuh"
#include "product_operands.cuh"

// Convolutions and matrix products, as one implicit GEMM: rows are pixels, columns are output channels, and the
// depth runs over the window and the input channels.
//
// A block's warps divide its rows, its columns and the depth. They go through the depth in rounds, each warp
// taking Config::kChunks chunks of a round. Where latency rules there is a single round (Config::kStages is 1):
// weights and addresses are ready before the previous layer ends, and the input then takes one trip to memory.
// Otherwise the weights and the input of later rounds travel while the current one is multiplied.
namespace cv::dnn_cuda::kernels {

template <class Config, class Body>
__device__ void product(const ProductArguments<Config>& arguments, const Body& body) {
    using Gatherer = RowGatherer<Config>;
    constexpr bool kSingleRound = Config::kStages == 1;
    constexpr int kRoundsAhead = kSingleRound ? 1 : Config::kStages - 1;

    const Seat<Config> seat(arguments, body.space);
    const WeightRing<Config> weights(arguments, seat, body.space.extents[Config::kRank - 1].value());
    const auto requestFirstWeights = [&] {
#pragma unroll
        for (int round = 0; round < kRoundsAhead; ++round) weights.request(round);
    };
    if constexpr (Config::kConstantWeights) requestFirstWeights();

    ProductEpilogue<Config, Body> epilogue(body, seat);
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadConstants();
    const Gatherer gatherer(arguments, seat, body.space);
    typename Gatherer::Offsets offsets;
    if constexpr (Gatherer::kLocatesEarly) {
        offsets = gatherer.locate(0);
        Gatherer::settle(offsets);
    }

    awaitPrevious();
    if constexpr (!Config::kConstantWeights) requestFirstWeights();
    if constexpr (!Gatherer::kLocatesEarly) offsets = gatherer.locate(0);
    auto rows = gatherer.gather(offsets);
    if constexpr (Config::kLoadsEpilogueEarly) epilogue.loadVariables();

    typename Config::Tile tiles[Config::kTilesM][Config::kTilesN];
    RowMoments<Config> moments;
    const int rounds = kSingleRound ? 1 : static_cast<int>((arguments.depth() - 1) / Tiling<Config>::kRoundDepth) + 1;
#pragma unroll 1
    for (int round = 0; round < rounds; ++round) {
        auto next = rows;
        if constexpr (!kSingleRound) next = gatherer.gather(gatherer.locate(round + 1));
        awaitCopies<kRoundsAhead - 1>();
        __syncthreads();
        if constexpr (!kSingleRound) weights.request(round + kRoundsAhead);
#pragma unroll
        for (int chunk = 0; chunk < Config::kChunks; ++chunk) {
#pragma unroll
            for (int own = 0; own < 2 * Config::kTilesM; ++own) moments.add(own, rows.of[chunk][own]);
#pragma unroll
            for (int n = 0; n < Config::kTilesN; ++n) {
#pragma unroll
                for (int m = 0; m < Config::kTilesM; ++m) {
                    tiles[m][n].add(rows.of[chunk][2 * m], rows.of[chunk][2 * m + 1], weights.columns(round, n, chunk),
                                    seat.lane);
                }
            }
        }
        rows = next;
    }
    epilogue.finish(tiles, moments);
}

}  // namespace cv::dnn_cuda::kernels
