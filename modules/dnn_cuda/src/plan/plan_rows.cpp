#include <algorithm>
#include <bit>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

// The parameter is the number of items that a thread holds in registers.
namespace cv::dnn_cuda {
namespace {

/// The bits that it takes to count `count` things.
int bitsFor(std::int64_t count) { return std::bit_width(static_cast<std::uint64_t>(count - 1)); }

/// The axes that are not units, and the batch, in the order of the operand with the most elements.
Axes memoryOrder(const Step& step, const IndexSpace& space) {
    const auto slot = std::ranges::max(axisRange(0, narrow<int>(step.operands.size())), {}, [&](int operand) {
        return std::pair(-std::ranges::count(space.strides[operand], 0), !step.operands[operand].isConstant);
    });
    Axes order = Layout{space.extents, space.strides[slot]}.axisOrder();
    std::erase_if(order, [&](int axis) { return space.extents[axis] == 1; });
    return space.extents[0] == 1 ? joined({0}, order) : order;
}

struct RowShape {
    RowShape(const Step& step, const Machine& machine) {
        const IndexSpace whole = spaceOf(step);
        const Axes order = memoryOrder(step, whole);
        const Axes& reducedAxes = step.expression.reducedAxes;
        Axes kept;
        Axes reduced;
        for (const int axis : order) (std::ranges::contains(reducedAxes, axis) ? reduced : kept).push_back(axis);
        const IndexSpace rowSpace = whole.select(kept).collapsed();
        const IndexSpace itemSpace = whole.select(reduced).collapsed();
        alongRow = order.back() == reduced.back();
        rowRank = rowSpace.rank();
        walk.space = rowSpace.around(itemSpace);
        walk.vectorAxis = (alongRow ? walk.space.rank() : rowRank) - 1;
        walk.width = vectorWidth(step, walk.space, walk.vectorAxis);
        rows = rowSpace.count() / (alongRow ? 1 : walk.width);
        items = itemSpace.count() / (alongRow ? walk.width : 1);
        if (alongRow) return;

        // Neighbouring rows share a warp as far as a cache line reaches, or only a sector where rows are scarce.
        const std::int64_t vectorBytes = std::int64_t{4} * walk.width;
        const bool scarce = rows * vectorBytes < std::int64_t{128} * machine.multiprocessors;
        neighbourBits = std::min(bitsFor(ceilDiv<std::int64_t>(scarce ? 32 : 128, vectorBytes)), bitsFor(rows));
    }

    /// The bits of the threads that would hold a row, and its neighbours, in their registers.
    [[nodiscard]] int neededBits(std::int64_t batch) const { return bitsFor(ceilDiv(items, batch)) + neighbourBits; }
    [[nodiscard]] int mostThreadBits() const { return alongRow ? 9 : 8; }

    Walk walk;
    bool alongRow = false;
    int rowRank = 0, neighbourBits = 0;
    std::int64_t rows = 0, items = 0;
};

}  // namespace

std::vector<Ints> proposeRows(const Step& step, const Machine& machine) {
    const RowShape shape(step, machine);
    if (shape.neededBits(1) > shape.mostThreadBits()) return {{4}};
    // Few rows are over sooner with more threads that each do less.
    const bool few = shape.rows * shape.items <= std::int64_t{512} * machine.multiprocessors;
    return {{few ? 1 : 4}, {few ? 4 : 1}};
}

std::optional<Recipe> planRows(const Step& step, const Ints& parameters, const Machine& machine) {
    if (!std::ranges::contains(proposeRows(step, machine), parameters)) return std::nullopt;
    const RowShape shape(step, machine);
    const std::int64_t batch = parameters[0];
    const int threadBits = std::clamp(shape.neededBits(batch), 7, shape.mostThreadBits());
    const int teamBits = std::min(shape.neededBits(batch), threadBits) - shape.neighbourBits;
    const int mostThreads = 1 << shape.mostThreadBits();
    const std::size_t sharedBytes = 2 * sizeof(Word) * mostThreads * (shape.alongRow ? 1 : shape.walk.width);
    KernelLaunch launch =
        KernelWriter("rows.cuh", "rows", mostThreads)
            .constant("kRowRank", shape.rowRank)
            .constant("kBatch", batch)
            .flag("kVectorsAlongRow", shape.alongRow)
            .flag("kStoresWholeRow", step.output.shape() == step.expression.shape)
            .finish(step, shape.walk,
                    Arguments().integer(shape.rows).integer(shape.items).integer(shape.neighbourBits).integer(teamBits),
                    ceilDiv(shape.rows, 1 << (threadBits - teamBits)), sharedBytes);
    launch.policy.block = 1U << threadBits;
    return launch;
}

}  // namespace cv::dnn_cuda
