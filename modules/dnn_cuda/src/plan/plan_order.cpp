#include <algorithm>
#include <bit>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

// The primitives whose results depend on the order of their elements.
namespace cv::dnn_cuda {
namespace {

constexpr int kThreads = 256;

/// The rows of the input, collapsed, and then its last axis. The input is the last tensor.
Walk walkByRows(const Step& step) {
    const int last = rankOf(step.expression.shape) - 1;
    const IndexSpace whole = spaceOf(step, {step.inputs[0].layout.broadcastStrides(last + 1)});
    Axes rows = step.inputs[0].layout.axisOrder();
    std::erase(rows, last);
    return {whole.select(rows).collapsed().around(whole.select({last}))};
}

Arguments& addOperand(Arguments& arguments, const Place& place) {
    return arguments.operand(place, place.layout.strides);
}

}  // namespace

Recipe planSort(const Step& step) {
    constexpr std::int64_t kLongestRun = 1024;
    constexpr int kMergers = 128;
    const Place& keys = step.inputs[0];
    const Walk walk = walkByRows(step);
    const std::int64_t length = narrow<int>(walk.space.extents.back());
    const std::int64_t count = walk.space.count();
    const std::size_t entryBytes = sizeOf(keys.type) == 8 ? 16 : 8;
    const std::size_t passBytes = count * entryBytes;
    const auto writer = [&](std::string_view function, int threads) {
        return KernelWriter("sort.cuh", function, threads)
            .alias("Input", keys.type)
            .alias("Key", widened(keys.type))
            .alias("Bits", sizeOf(keys.type) == 8 ? DataType::UInt64 : DataType::UInt32)
            .flag("kDescending", step.as<Sort>()->direction == Sort::Direction::Descending);
    };

    std::int64_t run =
        std::clamp<std::int64_t>(narrow<std::int64_t>(std::bit_ceil<std::uint64_t>(length)), 32, kLongestRun);
    const std::int64_t runsPerRow = ceilDiv(length, run);
    Arguments first;
    first.operand(keys, walk.space.strides.back()).divisor(runsPerRow).pointer(kScratch).integer(run >= length ? 1 : 0);
    KernelLaunch sorting =
        writer("sortRuns", kLongestRun).finish(step, walk, first, count / length * runsPerRow, 2 * run * entryBytes);
    sorting.policy.block = narrow<unsigned>(run);

    // More runs at a time take more comparisons in all, but fewer passes: that pays until the GPU is full.
    const std::int64_t runsMerged = count <= (1 << 17) ? 16 : 4;
    Recipe recipe(std::move(sorting));
    for (std::size_t from = 0; run < length; run *= runsMerged, from = passBytes - from) {
        Arguments pass;
        pass.pointer(kScratch, from)
            .integer(count)
            .integer(run)
            .pointer(kScratch, passBytes - from)
            .integer(runsMerged * run >= length ? 1 : 0);
        recipe.launches.emplace_back(writer("mergeRuns", kMergers)
                                         .constant("kRuns", runsMerged)
                                         .finish(step, walk, pass, ceilDiv(count, kMergers)));
        recipe.scratchBytes = 2 * passBytes;
    }
    return recipe;
}

Recipe planScan(const Step& step) {
    const Place& input = step.inputs[0];
    const Walk walk = walkByRows(step);
    const Opcode combiner = step.as<Scan>()->combiner;
    const DataType sum = widened(input.type);
    const std::int64_t rows = walk.space.count() / walk.space.extents.back();
    const int team = std::abs(input.layout.strides.back()) == 1 || rows < kThreads ? 32 : 1;
    Arguments arguments;
    arguments.operand(input, walk.space.strides.back()).integer(rows).literal(sum, identityOf(combiner, sum));
    return KernelWriter("scan.cuh", "scan", kThreads)
        .alias("Input", input.type)
        .alias("Sum", sum)
        .alias("Combiner", deviceCombiner(combiner))
        .constant("kTeam", team)
        .finish(step, walk, arguments, ceilDiv(rows, kThreads / team));
}

Recipe planScatter(const Step& step) {
    const Place& targets = step.inputs[1];
    const Walk walk{spaceOf(step)};
    Arguments arguments;
    addOperand(arguments, step.inputs[0]).operand(targets, {targets.layout.strides[0], 0});
    addOperand(arguments, step.inputs[2]).integer(targets.shape()[0]).integer(walk.space.count());
    return KernelWriter("scatter.cuh", "scatter", kThreads)
        .alias("Data", step.inputs[0].type)
        .alias("Update", step.inputs[2].type)
        .alias("Sum", widened(step.inputs[0].type))
        .alias("Combiner", deviceCombiner(step.as<Scatter>()->combiner))
        .finish(step, walk, arguments, ceilDiv(walk.space.count(), kThreads));
}

Recipe planSuppress(const Step& step) {
    constexpr std::size_t kBytesOfKeptBox = 32;
    const Suppress& suppress = *step.as<Suppress>();
    const Place& groups = step.inputs[1];
    const auto [rows, count] = std::tie(groups.shape()[0], groups.shape()[1]);
    const std::int64_t limit = std::clamp<std::int64_t>(suppress.limit, 0, narrow<int>(count));
    Arguments arguments;
    addOperand(addOperand(arguments, step.inputs[0]), groups).pointer(kScratch);
    arguments.literal(suppress.threshold).literal(suppress.pixel).integer(count).integer(limit);
    Recipe recipe = KernelWriter("suppress.cuh", "suppress", 1024)
                        .alias("Group", groups.type)
                        .flag("kListsKept", suppress.result == Suppress::Result::List)
                        .finish(step, Walk{spaceOf(step)}, arguments, rows);
    recipe.scratchBytes = rows * limit * kBytesOfKeptBox;
    return recipe;
}

}  // namespace cv::dnn_cuda
