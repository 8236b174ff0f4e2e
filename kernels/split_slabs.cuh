#pragma once

#include "cluster.cuh"
#include "warpgroup_math.cuh"

// FP32 accuracy on warpgroup instructions: as in SplitTile, each factor is a TF32 head and a tail.
//
// The instruction ignores the low 13 bits of a float, so a slab of weights serves as its own heads, and the team
// writes its tails beside it. Each warp splits its rows in registers. It rounds their heads, so that the product of
// the two tails, which is left out, has either sign. All of that is done for the next slab while this one is
// multiplied.
namespace cv::dnn_cuda::kernels {

/// A warp's rows of a slab, by step.
template <int Steps>
struct HeldRows {
    Vec<unsigned, 4> of[Steps];

    /// `rows` are the warp's first.
    __device__ void load(const Piece* rows, int lane) {
        const unsigned row = sharedAddress(rows + lane % kTileRows * kSlabPieces);
        const unsigned first = row | ((row / 128 ^ lane / kTileRows) % kSlabPieces * 16);
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                         : "=r"(of[step][0]), "=r"(of[step][1]), "=r"(of[step][2]), "=r"(of[step][3])
                         : "r"(first ^ step * 32)
                         : "memory");
        }
    }

    __device__ float largest() const {
        float largest = 0;
#pragma unroll
        for (int i = 0; i < 4 * Steps; ++i)
            largest = scalar::maximum(largest, fabsf(__uint_as_float(of[i / 4][i % 4])));
        return largest;
    }

    __device__ void split(HeldRows& heads, HeldRows& tails) const {
#pragma unroll
        for (int i = 0; i < 4 * Steps; ++i) {
            const unsigned bits = of[i / 4][i % 4];
            unsigned& head = heads.of[i / 4][i % 4];
            unsigned& tail = tails.of[i / 4][i % 4];
            head = headOf(bits);
            tail = __float_as_uint(__uint_as_float(bits) - __uint_as_float(head));
            asm volatile("" : "+r"(head), "+r"(tail));  // or it would be put off until among the products
        }
    }
};

/// By a team, of which this thread is number `member`. Gives the largest magnitude that the thread saw.
template <int Pieces, int Threads>
__device__ float writeTails(Piece* tails, const Piece* weights, int member) {
    float largest = 0;
#pragma unroll
    for (int first = 0; first < Pieces; first += Threads) {
        if (first + Threads > Pieces && first + member >= Pieces) break;
        auto words = bitCast<Vec<unsigned, 4>>(weights[first + member]);
        for (unsigned& word : words.lanes) {
            largest = scalar::maximum(largest, fabsf(__uint_as_float(word)));
            word = __float_as_uint(__uint_as_float(word) - __uint_as_float(word & kHeadBits)) + kHalfOfLastBit;
        }
        tails[first + member] = bitCast<Piece>(words);
    }
    publishFromWarp();
    return largest;
}

/// Starts a slab's product from zero, the small terms first: tensor cores round their running sum toward zero, which
/// over a longer depth would be a bias.
template <bool Ordinary, int Steps, class Tile, int Count>
__device__ void startSplitSlab(Tile (&slab)[Count], const HeldRows<Steps>& heads, const HeldRows<Steps>& tails,
                               UInt64 weights, UInt64 tailsOfWeights) {
    openProducts();
    multiplyHeldStep<false>(slab, tails.of[0], weights);
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
        if (step > 0) multiplyHeldStep(slab, tails.of[step], weights + 2 * step);
        multiplyHeldStep(slab, heads.of[step], tailsOfWeights + 2 * step);
    }
    if constexpr (!Ordinary) {  // inf has no tail, and the heads will bring it
        commitProducts();
        awaitProducts<0>();
        fenceTiles(slab);
#pragma unroll
        for (int i = 0; i < 4 * Count; ++i) {
            float& sum = slab[i / 4].sums[i % 4];
            sum = isOrdinary(sum) ? sum : 0;
        }
        fenceTiles(slab);
        openProducts();
    }
#pragma unroll
    for (int step = 0; step < Steps; ++step) multiplyHeldStep(slab, heads.of[step], weights + 2 * step);
    commitProducts();
}

/// Adds all of a SlabSupply's rounds. While the team meets for one, a warpgroup may still multiply the one before, so
/// the tails have three stages.
template <class Config, class Supply, class Tile, int Count>
__device__ void addSplitSlabs(Tile (&tiles)[Count], const Supply& supply) {
    constexpr int kTeam = Config::kWarpsM * kWarp;
    const auto member = static_cast<int>(threadIdx.x % kTeam);
    HeldRows<Config::kSlabSteps> next;
    const auto prepare = [&](int round) {
        const float ofWeights = writeTails<Count * kTileColumns * kSlabPieces, kTeam>(
            supply.tails(round), supply.awaitWeights(round), member);
        next.load(supply.awaitRows(round) + member / kWarp * kTileRows % kWarpgroupRows * kSlabPieces, member % kWarp);
        return supply.meetAndAgree(isOrdinary(scalar::maximum(ofWeights, next.largest())));
    };

    bool ordinary = prepare(0);
    Tile slab[Count];
#pragma unroll 1
    for (int round = 0; round < supply.rounds(); ++round) {
        HeldRows<Config::kSlabSteps> heads;
        HeldRows<Config::kSlabSteps> tails;
        next.split(heads, tails);
        const UInt64 weights = describeSlab(supply.weights(round));
        const UInt64 tailsOfWeights = describeSlab(supply.tails(round));
        fenceTiles(slab);
        if (ordinary) {
            startSplitSlab<true>(slab, heads, tails, weights, tailsOfWeights);
        } else {
            startSplitSlab<false>(slab, heads, tails, weights, tailsOfWeights);
        }
        if (round + 1 < supply.rounds()) {
            ordinary = prepare(round + 1);
            if (Config::kRefills && round > 0) supply.template refill<false>(round - 1);
        }
        awaitProducts<0>();
        fenceTiles(slab);
#pragma unroll
        for (int i = 0; i < 4 * Count; ++i) tiles[i / 4].sums[i % 4] += slab[i / 4].sums[i % 4];
    }
}

}  // namespace cv::dnn_cuda::kernels
