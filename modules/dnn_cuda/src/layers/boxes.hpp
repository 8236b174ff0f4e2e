// The geometry of detectors. A point is (x, y) along the last axis, and a box its low and high corner along the one
// before.
#pragma once

#include "layers/layer_context.hpp"

namespace cv::dnn_cuda {

/// (count, 2)
Term pointsOf(Builder& builder, const std::vector<double>& xs, const std::vector<double>& ys);

/// Both are (..., 1, 2).
Term boxesAround(const Term& centres, const Term& sizes);

/// Boxes of all `sizes` around each of the `offsets` into each cell of a feature map, as (count, 2, 2).
Term gridOfBoxes(const Term& map, const Term& step, const Term& sizes, const Term& offsets);

/// Moves the priors' centres and scales their sides. `pixel` is 1 where both corners name pixels of the box.
Term decodeCentresAndSizes(const Term& codes, const Term& priors, double pixel);

/// SSD's default boxes, and then their variances.
Term priorBoxes(const LayerContext& c);

}  // namespace cv::dnn_cuda
