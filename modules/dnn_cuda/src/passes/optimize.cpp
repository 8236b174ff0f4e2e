#include "passes/passes.hpp"

namespace cv::dnn_cuda {

Schedule optimize(Program program, Target target, Optimizations optimizations, WeightRanges& ranges) {
    if (optimizations.has(Optimization::Hoisting)) program = hoistMaps(program);
    if (optimizations.has(Optimization::AffineFolding)) program = foldAffine(program);
    if (optimizations.has(Optimization::SplitReductions)) program = splitReductions(program);
    if (optimizations.has(Optimization::Fusion)) fuseMaps(program);
    if (target == Target::Fp16) narrowToHalf(program, ranges);
    Schedule schedule = placeValues(program, optimizations);
    planMemory(schedule, optimizations);
    return schedule;
}

}  // namespace cv::dnn_cuda
