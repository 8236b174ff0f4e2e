#pragma once

#include "ops/window.hpp"

namespace cv::dnn_cuda {

/// `positions` are the output's spatial extents.
Term pool(Pool::Kind kind, const Term& x, const Window& window, const Shape& positions);

enum class Counted : std::uint8_t { Input, InputAndPads };

/// How many elements lie in each window, broadcastable against the output.
Term windowSizes(const Term& x, const SlidingWindow& sliding, Counted counted);

}  // namespace cv::dnn_cuda
