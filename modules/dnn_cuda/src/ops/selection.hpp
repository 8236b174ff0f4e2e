#pragma once

#include "graph/algebra.hpp"

namespace cv::dnn_cuda {

/// Whether non-maximum suppression keeps each box of `order`, (batch, classes, n), which lists them best first.
/// `corners` are (batch, classes or 1, boxes, 4). Only the `candidates`, shaped like `order`, take part.
Term survivorsOf(const Term& corners, const Term& order, const Term& candidates, const Suppress& suppress);

}  // namespace cv::dnn_cuda
