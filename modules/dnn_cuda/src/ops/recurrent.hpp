#pragma once

#include <cstdint>

#include "support/fail.hpp"

namespace cv::dnn_cuda {

/// Recurrent layers are unrolled.
inline void requireFewSteps(std::int64_t steps) {
    constexpr std::int64_t kMostSteps = 16384;
    if (steps > kMostSteps) fail("more than {} steps are not supported", kMostSteps);
}

}  // namespace cv::dnn_cuda
