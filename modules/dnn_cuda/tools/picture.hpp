#pragma once

#include "commands.hpp"

namespace cv::dnn_cuda::tool {

/// Draws the steps that remain after fusion into the request's output: Graphviz's text, or what `dot` makes of that.
void drawPlan(const Request& request);

}  // namespace cv::dnn_cuda::tool
