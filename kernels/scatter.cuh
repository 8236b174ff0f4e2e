#pragma once

#include "body.cuh"

namespace cv::dnn_cuda::kernels {

/// The space is (rows, width). The first axis of `targets` and `updates` counts the updates.
template <class Config>
struct ScatterArguments {
    Operand<typename Config::Data, 2> data;
    Operand<Int64, 2> targets;
    Operand<typename Config::Update, 2> updates;
    Int64 updateCount;
    Int64 elements;
};

/// Each element looks up its own updates among the sorted targets. That needs no atomics, so repeated targets
/// give the same bits on every run.
template <class Config, class Body>
__device__ void scatter(const ScatterArguments<Config>& arguments, const Body& body) {
    using Sum = Config::Sum;
    const Index element = static_cast<Index>(blockIdx.x) * Config::kThreads + static_cast<Index>(threadIdx.x);
    awaitPrevious();
    if (element >= arguments.elements) return;
    Coord<2> at;
    body.space.template locate<0, 2>(element, at);
    auto value = convert<Sum>(arguments.data.data[arguments.data.offset(at)]);

    const auto targetOf = [&](Index update) { return arguments.targets.data[update * arguments.targets.stride(0)]; };
    const auto count = static_cast<Index>(arguments.updateCount);
    Index update = 0;
    for (Index high = count; update < high;) {
        const Index middle = update + (high - update) / 2;
        if (targetOf(middle) < at[0]) {
            update = middle + 1;
        } else {
            high = middle;
        }
    }
    for (; update < count && targetOf(update) == at[0]; ++update) {
        value = Config::Combiner::combine(
            value, convert<Sum>(arguments.updates.data[arguments.updates.offset({update, at[1]})]));
    }
    finish(body, at, Vec<Sum, 1>{value});
}

}  // namespace cv::dnn_cuda::kernels
