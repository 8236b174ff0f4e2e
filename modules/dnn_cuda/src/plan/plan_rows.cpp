#include <algorithm>
#include <bit>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

/// The bits that it takes to count `count` things.
int bitsFor(std::int64_t count) { return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1))); }

/// The axes that are not units, in the order of the operand with the most elements.
Axes memoryOrder(const Step& step, const IndexSpace& space) {
    const auto slot = std::ranges::max(axisRange(0, narrow<int>(step.operands.size())), {}, [&](int operand) {
        return std::pair(-std::ranges::count(space.strides[operand], 0), !step.operands[operand].isConstant);
    });
    Axes order = Layout{space.extents, space.strides[slot]}.axisOrder();
    std::erase_if(order, [&](int axis) { return space.extents[axis] == 1; });
    return order;
}

}  // namespace

KernelLaunch planRows(const Step& step, const Machine& machine) {
    const IndexSpace whole = spaceOf(step);
    const Axes order = memoryOrder(step, whole);
    const Axes& reducedAxes = step.expression.reducedAxes;
    Axes kept;
    Axes reduced;
    for (const int axis : order) (std::ranges::count(reducedAxes, axis) > 0 ? reduced : kept).push_back(axis);
    const IndexSpace rowSpace = whole.select(kept).collapsed();
    const IndexSpace itemSpace = whole.select(reduced).collapsed();

    const bool alongRow = order.back() == reduced.back();
    Walk walk{rowSpace.around(itemSpace)};
    walk.vectorAxis = (alongRow ? walk.space.rank() : rowSpace.rank()) - 1;
    walk.width = vectorWidth(step, walk.space, walk.vectorAxis);
    const std::int64_t rows = rowSpace.count() / (alongRow ? 1 : walk.width);
    const std::int64_t items = itemSpace.count() / (alongRow ? walk.width : 1);

    // Neighbouring rows share a warp as far as a cache line reaches, or only a sector where rows are scarce.
    const std::int64_t vectorBytes = std::int64_t{4} * walk.width;
    const bool scarce = rows * vectorBytes < std::int64_t{128} * machine.multiprocessors;
    const int neighbourBits =
        alongRow ? 0 : std::min(bitsFor(ceilDiv<std::int64_t>(scarce ? 32 : 128, vectorBytes)), bitsFor(rows));
    // Items that a thread holds in registers. Few rows are over sooner with more threads that each do less.
    const int mostBits = alongRow ? 9 : 8;
    const bool spreads =
        rows * items <= std::int64_t{512} * machine.multiprocessors && bitsFor(items) + neighbourBits <= mostBits;
    const int batch = spreads ? 1 : 4;
    const int neededBits = bitsFor(ceilDiv(items, batch));
    const int threadBits = std::clamp(neededBits + neighbourBits, 7, mostBits);
    const int teamBits = std::min(neededBits, threadBits - neighbourBits);
    const int threads = 1 << threadBits;

    const std::size_t sharedBytes = 2 * sizeof(Word) * threads * (alongRow ? 1 : walk.width);
    return KernelWriter("rows.cuh", "rows", threads)
        .constant("kRowRank", rowSpace.rank())
        .constant("kBatch", batch)
        .flag("kVectorsAlongRow", alongRow)
        .flag("kStoresWholeRow", step.output.shape() == step.expression.shape)
        .finish(step, walk, Arguments().integer(rows).integer(items).integer(neighbourBits).integer(teamBits),
                ceilDiv(rows, threads >> teamBits), sharedBytes);
}

}  // namespace cv::dnn_cuda
