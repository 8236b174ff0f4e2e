#pragma once

#include "ops/node_context.hpp"

namespace cv::dnn_cuda {

/// The convolution that the node's attributes describe, without a bias.
Term convolutionOf(const NodeContext& c, const Term& x, const Term& filter);

/// With a filter of one tap, in the node's groups.
Term pointwiseConvolutionOf(const NodeContext& c, const Term& x, const Term& filter);

/// Adds an input of the node, if it is there, to each channel.
Term withBias(const NodeContext& c, const Term& y, std::size_t index);

}  // namespace cv::dnn_cuda
