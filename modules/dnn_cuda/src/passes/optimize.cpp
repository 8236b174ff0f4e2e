#include "passes/passes.hpp"

namespace cv::dnn_cuda {

Schedule optimize(Program program, Precision precision, Optimizations optimizations, WeightFacts& facts) {
    WeightRanges& ranges = facts.ranges;
    const bool half = precision != Precision::Fp32;
    if (half && optimizations.has(Optimization::Attention)) program = recognizeAttention(program);
    if (optimizations.has(Optimization::UnreadRows)) program = skipUnreadRows(program);
    if (optimizations.has(Optimization::InPlace)) program = nestConcats(rejoinSlices(program));
    if (optimizations.has(Optimization::RowTables)) program = gatherRows(program);
    if (optimizations.has(Optimization::Hoisting)) program = hoistMaps(program);
    if (optimizations.has(Optimization::Integers))
        program = multiplyIntegers(program, precision == Precision::Int8 ? Rounding::Allowed : Rounding::Forbidden,
                                   facts.steps);
    if (optimizations.has(Optimization::AffineFolding)) program = foldAffine(program);
    if (half && optimizations.has(Optimization::StemWidening)) program = widenStems(program, ranges);
    if (half && optimizations.has(Optimization::GroupMerging)) program = mergeGroups(program, ranges);
    if (half && optimizations.has(Optimization::Gates)) program = spreadGates(program);
    if (half && optimizations.has(Optimization::NormFolding)) program = foldNormalizations(program, ranges);
    if (optimizations.has(Optimization::SplitReductions)) program = splitReductions(program);
    if (optimizations.has(Optimization::Fusion)) fuseMaps(program);
    if (half) measureWeights(program, ranges);
    if (optimizations.has(Optimization::Siblings)) program = mergeSiblings(program, ranges);
    if (half) narrowToHalf(program, ranges);
    Schedule schedule = placeValues(program, optimizations);
    planMemory(schedule, optimizations);
    return schedule;
}

}  // namespace cv::dnn_cuda
