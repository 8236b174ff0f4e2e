#include <algorithm>
#include <cmath>
#include <numeric>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

// The parameters are the channels and the pixels that a thread takes.
namespace cv::dnn_cuda {
namespace {

constexpr int kThreads = 128;
/// The most loads that are written out one by one, and the most registers that they may fill at once.
constexpr std::int64_t kMostUnrolled = 100;
constexpr std::int64_t kMostBatchRegisters = 72;

const Window& windowOf(const Step& step) {
    return step.is<Pool>() ? step.as<Pool>()->window : step.as<Convolution>()->window;
}

/// A pool has no weights, and its input stands in for them.
const Place& weightsOf(const Step& step) { return step.inputs.back(); }

int widestVector(const Step& step) {
    const Place& input = step.inputs[0];
    const int limit = powerOfTwoIn(input.shape()[1], std::min(16 / narrow<int>(sizeOf(input.type)), 8));
    return denseWidth(input, input.layout.broadcastStrides(input.layout.rank()), 1, limit);
}

std::string_view kindOf(const Step& step) {
    if (!step.is<Pool>()) return "WindowKind::Depthwise";
    const Pool::Kind kind = step.as<Pool>()->kind;
    return kind == Pool::Kind::Sum   ? "WindowKind::Sum"
           : kind == Pool::Kind::Max ? "WindowKind::Max"
                                     : "WindowKind::ArgMax";
}

/// A thread's share of a step.
struct Share {
    Share(const Step& step, int channels, int pixels) : width(channels), outputs(pixels) {
        const Window& window = windowOf(step);
        if (outputs > 1) {
            rowUnit = std::gcd(window.strides[0], window.dilations[0]);
            lineTaps = window.extents[0];
            linePoints = ((outputs - 1) * window.strides[0] + (lineTaps - 1) * window.dilations[0]) / rowUnit + 1;
        }
        const std::int64_t lines = elementCount(window.extents) / lineTaps;
        loads = lines * linePoints;
        vectors = elementCount(step.expression.shape) / step.expression.shape[2] *
                  ceilDiv(step.expression.shape[2], outputs) / width;
        const auto registersOf = [&](const Place& place) {
            return ceilDiv(width * narrow<std::int64_t>(sizeOf(place.type)), 4);
        };
        registersOfLine = linePoints * registersOf(step.inputs[0]);
        isUnrolled = loads <= kMostUnrolled && width * outputs <= 16;
        batch = isUnrolled    ? ceilDiv(lines, ceilDiv(lines * registersOfLine, kMostBatchRegisters))
                : outputs > 1 ? 1
                              : 8;
        batches = ceilDiv(lines, batch);
        preloads = !step.is<Pool>() && weightsOf(step).isConstant && isUnrolled &&
                   elementCount(window.extents) * registersOf(weightsOf(step)) <= 56;
    }

    [[nodiscard]] bool suits(const Step& step) const {
        const bool findsIndices = step.is<Pool>() && step.as<Pool>()->kind == Pool::Kind::ArgMax;
        return widestVector(step) % width == 0 &&
               (outputs == 1 || (!findsIndices && width * outputs <= 64 && registersOfLine <= 56));
    }

    int width, outputs;
    std::int64_t rowUnit = 1, lineTaps = 1, linePoints = 1, registersOfLine = 1;
    std::int64_t loads = 0, vectors = 0, batch = 1, batches = 1;
    bool isUnrolled = false, preloads = false;
};

/// Roughly, in cycles: the longer of one warp's own latency and of all warps' instructions.
double estimateCycles(const Step& step, const Share& share, const Machine& machine) {
    const auto taps = static_cast<double>(elementCount(windowOf(step).extents));
    const double instructions = static_cast<double>(share.loads) * (5 + share.width) +
                                share.outputs * (share.width * (taps + 4) + 20) +
                                (step.is<Pool>() ? 0 : taps * (share.width + 2)) + 60;
    const double warps = std::ceil(static_cast<double>(share.vectors) / kThreads / machine.multiprocessors);
    const double trips =
        static_cast<double>(share.batches) * (share.preloads || !share.isUnrolled || step.is<Pool>() ? 1 : 2);
    // With many warps, the loads queue for the L1 cache.
    const double queueing = 20 * (static_cast<double>(share.loads) + taps) * std::max(warps - 4, 0.0);
    return instructions * (warps + 2) + queueing + 400 * trips * std::ceil(warps / 6) + 100.0 * share.width;
}

}  // namespace

std::vector<Ints> proposeWindows(const Step& step, const Machine& machine) {
    constexpr std::size_t kMostProposals = 6;
    std::vector<Ints> all;
    const auto shareOf = [&](const Ints& parameters) {
        return Share(step, narrow<int>(parameters[0]), narrow<int>(parameters[1]));
    };
    for (int width = widestVector(step); width >= 2 || all.empty(); width /= 2) {
        for (const int outputs : {1, 2, 4, 7, 14}) {
            if (outputs <= step.expression.shape[2] && Share(step, width, outputs).suits(step))
                all.push_back({width, outputs});
        }
    }
    std::ranges::stable_sort(
        all, {}, [&](const Ints& parameters) { return estimateCycles(step, shareOf(parameters), machine); });
    all.resize(std::min(all.size(), kMostProposals));
    return all;
}

std::optional<Recipe> planWindow(const Step& step, const Ints& parameters) {
    if (parameters.size() != 2 || std::ranges::min(parameters) < 1 || std::ranges::max(parameters) > 16)
        return std::nullopt;
    const Share share(step, narrow<int>(parameters[0]), narrow<int>(parameters[1]));
    if (!share.suits(step)) return std::nullopt;
    const Window& window = windowOf(step);
    const Place& input = step.inputs[0];
    const Place& weights = weightsOf(step);
    const int rank = input.layout.rank();
    const bool channelsLast = input.layout.strides[1] == 1 && input.shape()[1] > 1;
    const int firstSpatial = channelsLast ? 1 : 2;

    Ints inputStrides = input.layout.broadcastStrides(2);
    inputStrides.resize(rank);
    Ints weightStrides(rank);
    weightStrides[1] = 1;
    const Axes order = channelsLast ? joined(otherAxes({1}, rank), {1}) : axisRange(0, rank);
    const Walk walk{spaceOf(step).select(order), rank - 1, share.width};

    const DataType sum = widened(input.type);
    const bool sums = !step.is<Pool>() || step.as<Pool>()->kind == Pool::Kind::Sum;
    Arguments arguments;
    arguments.operand(input, pick(inputStrides, order))
        .window(window, input.layout)
        .operand(weights, pick(weightStrides, order));
    arguments.integer(input.shape()[1]);
    for (int axis = 0; axis < rank; ++axis)
        arguments.divisor(ceilDiv(walk.space.extents[axis], axis == firstSpatial ? share.outputs : 1));
    arguments.integer(share.vectors).literal(sum, identityOf(sums ? Opcode::Add : Opcode::Maximum, sum));

    return KernelWriter("window.cuh", "window", kThreads)
        .residentBlocks(2)
        .taps("Window", window.extents)

        .alias("Input", input.type)
        .alias("Weight", weights.type)
        .alias("Sum", sum)
        .enumerator("kKind", kindOf(step))
        .constant("kFirstSpatial", firstSpatial)
        .constant("kOutputs", share.outputs)
        .constant("kLineTaps", share.lineTaps)
        .constant("kLinePoints", share.linePoints)
        .constant("kRowUnit", share.rowUnit)
        .constant("kRowStride", window.strides[0] / share.rowUnit)
        .constant("kRowDilation", window.dilations[0] / share.rowUnit)
        .constant("kBatch", share.batch)
        .constant("kUnroll", share.isUnrolled ? share.batches : 1)
        .flag("kPreloadsWeights", share.preloads)
        .finish(step, walk, std::move(arguments), ceilDiv(share.vectors, kThreads));
}

}  // namespace cv::dnn_cuda
