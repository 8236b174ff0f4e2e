#pragma once

#include <map>

#include "graph/builder.hpp"

namespace cv::dnn_cuda {

/// By the digest of a matrix of weights, what stepsOf gave. It is kept between plans, since finding out reads them all.
using WeightSteps = std::map<Digest, std::optional<Constant>>;

enum class Rounding : std::uint8_t { Forbidden, Allowed };

/// For each row of constant weights, a step of which they are multiples within int8, if there is one for all rows.
/// That holds for the weights of a quantised model, however they were spelled and transposed. Integers have steps of 1.
[[nodiscard]] std::optional<Term> stepsOf(const Term& rows, Rounding rounding, WeightSteps& known);

}  // namespace cv::dnn_cuda
