// Shapes, numbers and paths, as people type and paste them.
#pragma once

#include <string>

#include "opencv2/dnn_cuda/options.hpp"

namespace cv::dnn_cuda::tool {

/// A shape, or MIN:OPT:MAX[:STEP].
[[nodiscard]] ShapeRange parseRange(const std::string& text);

/// Such as "1/255" or "(0.5, 0.4, 0.3)".
[[nodiscard]] std::vector<double> parseNumbers(std::string_view text);

/// Unless a file has that very name, it is without the spaces and quotes around it, and with the home folder for a
/// leading ~, which a shell leaves alone after a '='.
[[nodiscard]] std::string parsePath(const std::string& text);

}  // namespace cv::dnn_cuda::tool
