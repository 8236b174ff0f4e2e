#include <algorithm>

#include "passes/passes.hpp"

namespace cv::dnn_cuda {
namespace {

void markTf32Factors(Schedule& schedule) {
    for (Step& step : schedule.steps) {
        for (Place& factor : step.inputs) factor.isTf32 = step.isProduct() && factor.type == DataType::Float;
    }
}

}  // namespace

Schedule optimize(Program program, Precision precision, Optimizations optimizations, WeightFacts& facts) {
    WeightRanges& ranges = facts.ranges;
    const bool half = usesHalf(precision);
    // Most passes build the whole program again, which is what planning spends its time on.
    const auto pays = [&](Optimization pass, auto needs) {
        return optimizations.has(pass) && std::ranges::any_of(program.ops, needs);
    };
    const auto hasWeights = [&](const Op& op) { return op.isProduct() && program.values[op.inputs[1]].constant; };
    const auto hasGroups = [](const Op& op) { return op.is<Convolution>() && op.as<Convolution>()->groups > 1; };
    const auto isOfOnePixel = [](const Op& op) {
        return op.is<Convolution>() && elementCount(std::span(op.expression.shape).subspan(2)) == 1;
    };
    const auto takesRoot = [](const Op& op) { return op.expression.has(Opcode::Sqrt); };
    if (half && pays(Optimization::Attention, &Op::is<MatMul>)) program = recognizeAttention(program);
    if (pays(Optimization::UnreadRows, &Op::onlyMovesData)) program = skipUnreadRows(program);
    if (pays(Optimization::InPlace, &Op::is<Concat>)) program = nestConcats(rejoinSlices(program));
    if (pays(Optimization::RowTables, &Op::is<Concat>)) program = gatherRows(program);
    if (pays(Optimization::Hoisting, &Op::onlyMovesData)) program = hoistMaps(program);
    if (optimizations.has(Optimization::Integers))
        program = multiplyIntegers(program, precision == Precision::Int8 ? Rounding::Allowed : Rounding::Forbidden,
                                   facts.steps);
    if (pays(Optimization::AffineFolding, hasWeights)) program = foldAffine(program);
    if (half && pays(Optimization::StemWidening, &Op::is<Convolution>)) program = widenStems(program, ranges);
    if (half && pays(Optimization::GroupMerging, hasGroups)) program = mergeGroups(program, ranges);
    if (half && pays(Optimization::Gates, isOfOnePixel)) program = spreadGates(program);
    if (half && pays(Optimization::NormFolding, takesRoot)) program = foldNormalizations(program, ranges);
    if (pays(Optimization::SplitReductions, starvesTheGpu)) program = splitReductions(program);
    if (optimizations.has(Optimization::Fusion)) fuseMaps(program);
    if (half) measureWeights(program, ranges);
    if (pays(Optimization::Siblings, hasWeights)) program = mergeSiblings(program, ranges);
    if (half) narrowToHalf(program, ranges);
    Schedule schedule = placeValues(program, optimizations);
    if (precision == Precision::Tf32) markTf32Factors(schedule);
    planMemory(schedule, optimizations);
    return schedule;
}

}  // namespace cv::dnn_cuda
