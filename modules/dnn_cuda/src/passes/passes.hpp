#pragma once

#include <map>

#include "graph/builder.hpp"
#include "graph/schedule.hpp"
#include "passes/weight_steps.hpp"
#include "support/settings.hpp"

namespace cv::dnn_cuda {

/// Whether each set of weights suits FP16, by digest. Kept between plans, since finding out reads them all.
using WeightRanges = std::map<Digest, bool>;

struct WeightFacts {
    WeightRanges ranges;
    WeightSteps steps;
};

[[nodiscard]] bool suitsHalf(const Constant& weights, WeightRanges& ranges);

/// Zeros that are added to a filter would spread inf and NaN. In FP16 those raise the overflow flag, and so can't.
[[nodiscard]] inline bool mayGainZeros(const Term& filter, WeightRanges& ranges) {
    return filter.constant() != nullptr && filter.type() == DataType::Float && suitsHalf(*filter.constant(), ranges);
}

/// All of the passes below but the last, in their order.
[[nodiscard]] Schedule optimize(Program program, Precision precision, Optimizations optimizations, WeightFacts& facts);

/// Replaces the products and the softmax of attention by one primitive.
[[nodiscard]] Program recognizeAttention(const Program& program);

/// Where a concat puts neighbouring slices of one value together again, takes that value instead.
[[nodiscard]] Program rejoinSlices(const Program& program);

/// Where views and concats only shuffle the rows of one value, fetches them by a table instead.
[[nodiscard]] Program gatherRows(const Program& program);

/// Where a concat starts with all the parts of an earlier one, takes that one instead, so that they share a buffer.
[[nodiscard]] Program nestConcats(const Program& program);

/// Gives a convolution of few channels and a large window whole vectors of channels to read, by a map in front.
[[nodiscard]] Program widenStems(const Program& program, WeightRanges& ranges);

/// Makes one group of several narrow ones, with zeros between their filters.
[[nodiscard]] Program mergeGroups(const Program& program, WeightRanges& ranges);

/// Where only a few rows of a product are ever read, computes those alone.
[[nodiscard]] Program skipUnreadRows(const Program& program);

/// Has the products that read a layer or RMS normalisation compute it too.
[[nodiscard]] Program foldNormalizations(const Program& program, WeightRanges& ranges);

/// Computes a gate for each pixel that it scales, so that the scaling becomes its product's epilogue.
[[nodiscard]] Program spreadGates(const Program& program);

/// Has products of dequantised bytes multiply those bytes, if the weights are multiples of a step, or may be rounded.
[[nodiscard]] Program multiplyIntegers(const Program& program, Rounding rounding, WeightSteps& steps);

/// Folds per-channel scales and shifts (batch normalisation) into the weights and bias of the product before them.
[[nodiscard]] Program foldAffine(const Program& program);

/// Moves pointwise maps in front of reshapes and transposes, where they can join the operation that feeds them.
[[nodiscard]] Program hoistMaps(const Program& program);

/// Whether it is a reduction of a few long rows.
[[nodiscard]] bool starvesTheGpu(const Op& op);

/// Turns each of those into two, of which the first has rows enough to fill a GPU.
[[nodiscard]] Program splitReductions(const Program& program);

/// Merges maps and reductions with each other, and into the convolution, product or pool before them.
void fuseMaps(Program& program);

/// Adds the weights of the program's products to `ranges`.
void measureWeights(const Program& program, WeightRanges& ranges);

/// Makes one product of several that read the same input and end alike, such as queries, keys and values.
/// Weights that suit FP16 are kept apart from those that don't.
[[nodiscard]] Program mergeSiblings(const Program& program, const WeightRanges& ranges);

/// Stores the weights of products, and the activations around them, in FP16.
void narrowToHalf(Program& program, WeightRanges& ranges);

/// Gives each value a buffer and strides. Views cost nothing from here on, or have become copies.
[[nodiscard]] Schedule placeValues(const Program& program, Optimizations optimizations);

/// Orders the steps, and lays temporaries and outputs into one arena.
void planMemory(Schedule& schedule, Optimizations optimizations);

/// Asks for an input in FP16, if all that read it would narrow it anyway. The host then sends half as much.
void narrowInput(Schedule& schedule, BufferId input);

}  // namespace cv::dnn_cuda
