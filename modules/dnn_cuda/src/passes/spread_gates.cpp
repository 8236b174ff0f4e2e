#include <algorithm>
#include <ranges>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

// Squeeze-and-excite ends in a product for each image, and a map that scales all of its pixels by the result.
// Computing that product again for each pixel costs tensor cores next to nothing, and makes the map its epilogue.
namespace cv::dnn_cuda {
namespace {

bool isGate(const Op& op, const Program& program) {
    constexpr std::int64_t kDeepest = 256;
    const auto* convolution = op.as<Convolution>();
    if (convolution == nullptr || convolution->groups > 1) return false;
    const Shape& input = program.values[op.inputs[0]].shape;
    return elementCount(input) == input[0] * input[1] && input[1] <= kDeepest &&
           elementCount(convolution->window.extents) == 1 && convolution->window.pads == Ints(input.size() - 2) &&
           elementCount(op.expression.shape) == input[0] * op.expression.shape[1];
}

/// For each value, the shape that it is broadcast to, if nothing but maps leads from it to one that does so.
std::vector<std::optional<Shape>> findSpreads(const Program& program, const Rewriter& rewriter) {
    // Beyond this the map is bound by memory and not by latency, and is the faster of the two.
    constexpr std::int64_t kMostElements = 4 << 20;
    std::vector<std::optional<Shape>> spreads(program.values.size());
    for (const Op& op : std::views::reverse(program.ops)) {
        const std::vector<int>& readers = rewriter.readers(op.output);
        if (readers.size() != 1 || readers[0] == kCaller || !program.ops[readers[0]].isPointwise()) continue;
        const Op& map = program.ops[readers[0]];
        const Shape& shape = map.expression.shape;
        const auto isShared = [&](ValueId value) {
            return program.values[value].shape == shape && rewriter.readers(value).size() > 1;
        };
        if (shape == program.values[op.output].shape) {
            spreads[op.output] = spreads[map.output];
        } else if (elementCount(shape) <= kMostElements && std::ranges::any_of(map.operands, isShared)) {
            // An operand that nothing else reads would take the map as its own epilogue.
            spreads[op.output] = shape;
        }
    }
    return spreads;
}

}  // namespace

Program spreadGates(const Program& program) {
    Rewriter rewriter(program);
    const std::vector<std::optional<Shape>> spreads = findSpreads(program, rewriter);
    return rewriter.run([&](const Op& op) {
        const std::optional<Shape>& spread = spreads[op.output];
        if (!spread) return rewriter.copy(op);
        if (op.isPointwise()) {
            Instruction function = op.expression.code.back();
            function.arguments.clear();
            return mapInstruction(function, rewriter.termsOf(op.operands), program.values[op.output].type);
        }
        if (!isGate(op, program) || pick(*spread, {0, 1}) != pick(op.expression.shape, {0, 1}))
            return rewriter.copy(op);
        const Term x = rewriter[op.inputs[0]];
        Shape pixels = *spread;
        pixels[1] = x.extent(1);
        const Ints ones(x.rank() - 2, 1);
        return x.builder().add(Convolution{{ones, ones, ones, Ints(ones.size())}},
                               {expand(x, pixels), rewriter[op.inputs[1]]}, program.values[op.output].type, *spread);
    });
}

}  // namespace cv::dnn_cuda
