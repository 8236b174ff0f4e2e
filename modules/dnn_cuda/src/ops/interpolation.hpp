#pragma once

#include <optional>
#include <vector>

#include "graph/algebra.hpp"

namespace cv::dnn_cuda {

/// One of the elements along an axis that a sample is made of.
struct Tap {
    Term index;
    std::optional<Term> weight;
};
using Taps = std::vector<Tap>;

/// A float that is a whole number, as an int32 that a small offset can't overflow.
Term toIndex(const Term& whole);

/// The two elements around a position.
Taps linearTaps(const Term& at);

/// The weighted sum of `takeAlong(x, axes, ...)` over every combination of one tap for each axis.
Term interpolate(const Term& x, const Axes& axes, const std::vector<Taps>& taps);

}  // namespace cv::dnn_cuda
