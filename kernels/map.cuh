#pragma once

#include "body.cuh"

namespace cv::dnn_cuda::kernels {

/// Runs the body at a few positions, with all loads issued before the first store, so that they overlap.
template <int Count, class Body>
__device__ void mapPositions(const Body& body, const Coord<Body::kRank> (&at)[Count], const bool (&wanted)[Count]) {
    typename Body::Loaded loaded[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) body.loadConstants(at[i], loaded[i]);
    awaitPrevious();
#pragma unroll
    for (int i = 0; i < Count; ++i) body.loadVariables(at[i], loaded[i]);
    decltype(body.evaluate(at[0], loaded[0], NoResult{})) values[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) values[i] = body.evaluate(at[i], loaded[i], NoResult{});
#pragma unroll
    for (int i = 0; i < Count; ++i) {
        if (wanted[i]) body.store(at[i], values[i]);
    }
}

template <class Config>
struct MapArguments {
    Int64 vectors;
};

/// With Config::kStacks, a thread's positions differ along the first axis alone, and count as one vector. It then
/// loads and computes only once what does not move along that axis.
template <class Config, class Body>
__device__ void map(const MapArguments<Config>& arguments, const Body& body) {
    constexpr int kVectors = Config::kStacks ? 1 : Config::kUnroll;
    const auto vectors = static_cast<Index>(arguments.vectors);
    const Index first =
        static_cast<Index>(blockIdx.x) * (Config::kThreads * kVectors) + static_cast<Index>(threadIdx.x);
    Coord<Body::kRank> at[Config::kUnroll];
    bool wanted[Config::kUnroll];
#pragma unroll
    for (int i = 0; i < Config::kUnroll; ++i) {
        const Index vector = first + i % kVectors * Config::kThreads;
        wanted[i] = vector < vectors;
        body.space.template locate<0, Body::kRank>(min(vector, vectors - 1) * Body::kWidth, at[i]);
        if constexpr (Config::kStacks) {
            const Index layer = at[i][0] * Config::kUnroll + i;
            at[i][0] = min(layer, body.space.extents[0].value() - 1);
            wanted[i] = wanted[i] && at[i][0] == layer;
        }
    }
    mapPositions(body, at, wanted);
}

template <class Config>
struct TiledMapArguments {
    Divisor tilesAcross;
    Divisor tilesDown;
};

/// For a map that transposes: the output is dense along the last axis, and an operand along the one before it.
/// A warp covers a small patch of both, so that each reads and writes whole sectors.
template <class Config, class Body>
__device__ void tiledMap(const TiledMapArguments<Config>& arguments, const Body& body) {
    constexpr int kAcross = Body::kRank - 1;
    constexpr int kDown = Body::kRank - 2;
    constexpr int kStep = Config::kLanesAcross * Body::kWidth;
    const auto thread = static_cast<int>(threadIdx.x);
    auto tile = static_cast<Index>(blockIdx.x);
    const Index column =
        arguments.tilesAcross.divide(tile) * (kStep * Config::kUnroll) + thread % Config::kLanesAcross * Body::kWidth;
    const Index row =
        arguments.tilesDown.divide(tile) * (Config::kThreads / Config::kLanesAcross) + thread / Config::kLanesAcross;
    const Index columns = body.space.extents[kAcross].value();
    const Index rows = body.space.extents[kDown].value();

    Coord<Body::kRank> at[Config::kUnroll];
    bool wanted[Config::kUnroll];
#pragma unroll
    for (int i = 0; i < Config::kUnroll; ++i) {
        body.space.template locate<0, kDown>(tile, at[i]);
        at[i][kDown] = min(row, rows - 1);
        at[i][kAcross] = min(column + i * kStep, columns - Body::kWidth);
        wanted[i] = row < rows && column + i * kStep < columns;
    }
    mapPositions(body, at, wanted);
}

}  // namespace cv::dnn_cuda::kernels
