#pragma once

#include <map>

#include "commands.hpp"
#include "runtime/session.hpp"

namespace cv::dnn_cuda::tool {

using Inputs = std::map<TensorId, Tensor>;

/// For the request's model and target.
[[nodiscard]] Session openSession(const Request& request);

/// Those of --input.
[[nodiscard]] Inputs readInputs(const Model& model, const Request& request);

/// Fills in the others, with the shapes of --shape or else of the model. Floats are random from 0 to 1; integers are 1.
void inventInputs(const Model& model, const Request& request, Inputs& inputs);

}  // namespace cv::dnn_cuda::tool
