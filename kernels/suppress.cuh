#pragma once

#include "body.cuh"

namespace cv::dnn_cuda::kernels {

/// The space is (rows, boxes).
template <class Config>
struct SuppressArguments {
    Operand<float, 3> boxes;
    Operand<bool, 2> candidates;
    bool* alive;  ///< scratch, for every box
    Literal<float> threshold;
    Literal<float> pixel;
    Int64 limit;
};

/// Greedy non-maximum suppression, with one block for each row. For each box that is kept, the threads strike out
/// those that it hides, and find the best that is left.
template <class Config, class Body>
__device__ void suppress(const SuppressArguments<Config>& arguments, const Body& body) {
    // Three in turn, so that one barrier a box is enough: one is read, one is being found, one is reset.
    __shared__ int best[3];
    const auto row = static_cast<Index>(blockIdx.x);
    const auto thread = static_cast<int>(threadIdx.x);
    const auto count = static_cast<int>(body.space.extents[1].value());
    bool* const alive = arguments.alive + row * count;
    const auto boxAt = [&](int box) { return arguments.boxes.template load<4, Lanes::Strided, 2>({row, box, 0}); };

    if (thread < 3) best[thread] = count;
    __syncthreads();
    awaitPrevious();
    // A thread is the only one to touch the flags of its own boxes.
    for (int box = thread; box < count; box += Config::kThreads) {
        alive[box] = arguments.candidates.data[arguments.candidates.offset({row, box})];
        if (alive[box]) atomicMin(&best[0], box);
    }
    int last = -1;
    for (int kept = 0; kept < arguments.limit; ++kept) {
        __syncthreads();
        if (best[kept % 3] == count) break;
        last = best[kept % 3];
        if (thread == 0) best[(kept + 2) % 3] = count;
        const Vec<float, 4> winner = boxAt(last);
        int next = count;
        for (int box = last / Config::kThreads * Config::kThreads + thread; box < count; box += Config::kThreads) {
            if (box <= last || !alive[box]) continue;
            if (scalar::overlap(winner.lanes, boxAt(box).lanes, arguments.threshold.value, arguments.pixel.value)) {
                alive[box] = false;
            } else {
                next = min(next, box);
            }
        }
        if (next < count) atomicMin(&best[(kept + 1) % 3], next);
    }
    for (int box = thread; box < count; box += Config::kThreads)
        finish(body, {row, box}, Vec<bool, 1>{box <= last && alive[box]});
}

}  // namespace cv::dnn_cuda::kernels
