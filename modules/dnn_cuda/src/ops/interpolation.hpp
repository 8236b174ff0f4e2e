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

/// The weighted sum of `takeAlong(x, axes, ...)` over every combination of one tap for each axis.
Term interpolate(const Term& x, const Axes& axes, const std::vector<Taps>& taps);

}  // namespace cv::dnn_cuda
