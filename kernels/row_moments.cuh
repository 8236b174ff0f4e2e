#pragma once

#include "tile_math.cuh"

namespace cv::dnn_cuda::kernels {

/// The sums of a warp's rows of a product's input, and of their squares, by which the epilogue normalises.
/// Plain arithmetic finds them sooner than the tensor cores, which are busy.
template <class Config>
class RowMoments {
public:
    /// `own` counts the rows that this lane holds pieces of. The pieces may come in any order.
    __device__ void add(int own, const Piece& piece) {
        if constexpr (Config::kTakesMoments) {
            const auto values = convertLanes<float, 8>(bitCast<Vec<Half, 8>>(piece));
            for (const float value : values.lanes) {
                moments_[own][0] += value;
                moments_[own][1] += value * value;
            }
        }
    }

    /// By the whole warp. Each of a row's lanes gets its sum, and that of its squares.
    __device__ Vec<float, 2> finish(int own) const {
        Vec<float, 2> both = moments_[own];
#pragma unroll
        for (int i = 0; i < 4; ++i) both[i % 2] += __shfl_xor_sync(kAllLanes, both[i % 2], 1 + i / 2);
        return both;
    }

private:
    Vec<float, 2> moments_[2 * Config::kTilesM] = {};
};

/// What Opcode::Result, RowSum and RowSquares read.
template <class Sum, int Width>
struct SumsWithMoments : Vec<Sum, Width> {
    Vec<float, 2> moments;
};

}  // namespace cv::dnn_cuda::kernels
