#include <algorithm>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr int kThreads = 256;

/// The axis along which the largest operand is dense, if tiles would pay: it is not the last, and both are long.
std::optional<int> transposedAxis(const Step& step, const IndexSpace& space) {
    constexpr std::int64_t kShortest = 16;
    const int last = space.rank() - 1;
    for (std::size_t slot = 0; slot < step.operands.size() && space.extents[last] >= kShortest; ++slot) {
        const Ints& strides = space.strides[slot];
        const auto axis = static_cast<int>(std::ranges::find(strides, 1) - strides.begin());
        const bool whole = !std::ranges::contains(strides, 0);
        if (whole && axis < last && space.extents[axis] >= kShortest) return axis;
    }
    return std::nullopt;
}

/// Whether the first axis is long, and most operands stand still along it, as the tables of a resize do.
bool repeatsAlongFirstAxis(const Step& step, const IndexSpace& space) {
    constexpr std::int64_t kShortest = 16;
    const auto operands = std::span(space.strides).first(step.operands.size());
    const auto still = std::ranges::count_if(operands, [](const Ints& strides) { return strides[0] == 0; });
    return space.rank() > 1 && space.extents[0] >= kShortest && 4 * still > 3 * std::ssize(operands);
}

/// Elements of four bytes and more get whole, aligned vectors or none, so that all sizes need two kernels between them.
Walk walkOf(const Step& step, const IndexSpace& space, Vectors vectorization) {
    const int last = space.rank() - 1;
    const int width = vectorWidth(step, space, last);
    if (sizeOf(step.output.type) < 4) return {space, last, width};
    const std::vector<Place> places = joined(step.operands, {step.output});
    bool whole = vectorization == Vectors::Widest && width * sizeOf(step.output.type) >= 16;
    for (std::size_t i = 0; i < places.size(); ++i)
        whole = whole && (space.strides[i][last] != 1 || denseWidth(places[i], space.strides[i], last, width) == width);
    return {space, last, whole ? width : 1};
}

KernelLaunch planTiled(const Step& step, const IndexSpace& flat, int down, Vectors vectorization) {
    const int last = flat.rank() - 1;
    const IndexSpace outer = flat.select(otherAxes({down, last}, flat.rank())).collapsed();
    const IndexSpace space = outer.around(flat.select({down, last}));
    const Walk walk = walkOf(step, space, vectorization);
    const int lanesAcross = walk.width >= 4 ? 4 : 8;
    const int unroll = flat.extents[last] >= 4L * lanesAcross * walk.width ? 4 : 1;
    const std::int64_t across = ceilDiv(flat.extents[last], std::int64_t{lanesAcross} * walk.width * unroll);
    const std::int64_t downward = ceilDiv(flat.extents[down], kThreads / lanesAcross);
    return KernelWriter("map.cuh", "tiledMap", kThreads)
        .constant("kLanesAcross", lanesAcross)
        .constant("kUnroll", unroll)
        .finish(step, walk, Arguments().divisor(across).divisor(downward), outer.count() * across * downward);
}

}  // namespace

KernelLaunch planMap(const Step& step, const Machine& machine, Vectors vectorization) {
    const IndexSpace space = spaceOf(step).select(step.output.layout.axisOrder()).collapsed();
    if (const auto down = transposedAxis(step, space)) return planTiled(step, space, *down, vectorization);

    const Walk walk = walkOf(step, space, vectorization);
    std::int64_t vectors = space.count() / walk.width;
    // A large map needs many bytes in flight from each thread; a small one needs many threads.
    constexpr std::int64_t kThreadsOfLargeMap = 8192;
    const bool large = vectors > kThreadsOfLargeMap * machine.multiprocessors;
    const bool stacks = large && repeatsAlongFirstAxis(step, space);
    const int unroll = !large ? 1 : !stacks && step.operands.size() > 4 && walk.width > 1 ? 2 : 4;
    if (stacks) vectors = vectors / space.extents[0] * ceilDiv(space.extents[0], unroll);
    return KernelWriter("map.cuh", "map", kThreads)
        .constant("kUnroll", unroll)
        .flag("kStacks", stacks)
        .finish(step, walk, Arguments().integer(vectors), ceilDiv(vectors, kThreads * (stacks ? 1L : unroll)));
}

}  // namespace cv::dnn_cuda
