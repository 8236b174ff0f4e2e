#include <algorithm>
#include <ranges>

#include "passes/passes.hpp"

namespace cv::dnn_cuda {
namespace {

/// Whether all that the step does with floats is to move them into FP16.
bool onlyNarrows(const Step& step) {
    const std::vector<Instruction>& code = step.expression.code;
    const auto computesWithFloats = [&](const Instruction& instruction) {
        return instruction.opcode != Opcode::Select &&
               std::ranges::any_of(instruction.arguments, [&](int argument) { return isFloat(code[argument].type); });
    };
    return step.is<Map>() && step.output.narrowed && std::ranges::none_of(code, computesWithFloats);
}

std::ptrdiff_t readsOf(const Step& step, BufferId buffer) {
    return std::ranges::count(step.reads(), buffer, &Place::buffer);
}

bool narrowsAnyway(const Step& step, BufferId buffer) {
    const auto* convolution = step.as<Convolution>();
    const bool multiplies = step.isProduct() && step.inputs[0].buffer == buffer && step.inputs[1].narrowed &&
                            (convolution == nullptr || !isDepthwise(*convolution, step.inputs[1].shape()));
    return (multiplies && readsOf(step, buffer) == 1) || onlyNarrows(step);
}

}  // namespace

void narrowInput(Schedule& schedule, BufferId input) {
    auto readers = schedule.steps | std::views::filter([&](const Step& step) { return readsOf(step, input) > 0; });
    if (schedule.buffers[input].type != DataType::Float || readers.empty() ||
        !std::ranges::all_of(readers, [&](const Step& step) { return narrowsAnyway(step, input); })) {
        return;
    }
    schedule.buffers[input].type = DataType::Half;
    for (Step& step : schedule.steps) {
        for (std::vector<Place>* places : {&step.inputs, &step.operands}) {
            for (Place& place : *places) {
                if (place.buffer == input) place.type = DataType::Half;
            }
        }
    }
}

}  // namespace cv::dnn_cuda
