#include <algorithm>

#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

// The one parameter is the number of channels that a thread takes.
namespace cv::dnn_cuda {
namespace {

constexpr int kThreads = 128;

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

}  // namespace

std::vector<Ints> proposeWindows(const Step& step, const Machine& machine) {
    std::vector<Ints> widths;
    for (int width = widestVector(step); width >= 2 || widths.empty(); width /= 2) widths.push_back({width});
    // A small layer is over sooner with more threads that each do less.
    const std::int64_t fillsTheGpu = std::int64_t{2} * kThreads * machine.multiprocessors;
    std::ranges::stable_sort(widths, {}, [&](const Ints& width) {
        return -std::min(elementCount(step.expression.shape) / width[0], fillsTheGpu);
    });
    return widths;
}

std::optional<Recipe> planWindow(const Step& step, const Ints& parameters) {
    if (parameters.size() != 1 || parameters[0] < 1 || widestVector(step) % parameters[0] != 0) return std::nullopt;
    const Window& window = windowOf(step);
    const Place& input = step.inputs[0];
    const Place& weights = weightsOf(step);
    const int rank = input.layout.rank();
    const bool channelsLast = input.layout.strides[1] == 1 && input.shape()[1] > 1;

    Ints inputStrides = input.layout.broadcastStrides(2);
    inputStrides.resize(rank);
    Ints weightStrides(rank);
    weightStrides[1] = 1;
    const Axes order = channelsLast ? joined(otherAxes({1}, rank), {1}) : axisRange(0, rank);
    const Walk walk{spaceOf(step).select(order), rank - 1, narrow<int>(parameters[0])};
    const std::int64_t vectors = walk.space.count() / walk.width;

    const DataType sum = widened(input.type);
    const bool sums = !step.is<Pool>() || step.as<Pool>()->kind == Pool::Kind::Sum;
    Arguments arguments;
    arguments.operand(input, pick(inputStrides, order))
        .window(window, input.layout)
        .operand(weights, pick(weightStrides, order));
    arguments.integer(input.shape()[1])
        .integer(vectors)
        .literal(sum, identityOf(sums ? Opcode::Add : Opcode::Maximum, sum));

    constexpr std::int64_t kMostUnrolled = 49;
    constexpr std::size_t kMostPreloadedBytes = 224;
    const std::int64_t taps = elementCount(window.extents);
    const bool preloads = !step.is<Pool>() && weights.isConstant && taps <= kMostUnrolled &&
                          taps * std::max<std::size_t>(walk.width * sizeOf(weights.type), 4) <= kMostPreloadedBytes;
    return KernelWriter("window.cuh", "window", kThreads)
        .window(window)
        .alias("Input", input.type)
        .alias("Weight", weights.type)
        .alias("Sum", sum)
        .enumerator("kKind", kindOf(step))
        .constant("kFirstSpatial", channelsLast ? 1 : 2)
        .constant("kUnroll", taps <= kMostUnrolled ? taps : std::min(window.extents.back(), kMostUnrolled))
        .flag("kPreloadsWeights", preloads)
        .finish(step, walk, std::move(arguments), ceilDiv(vectors, kThreads));
}

}  // namespace cv::dnn_cuda
