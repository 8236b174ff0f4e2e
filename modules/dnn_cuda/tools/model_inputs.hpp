#pragma once

#include <map>

#include "commands.hpp"
#include "engine/blueprint.hpp"
#include "runtime/session.hpp"

namespace cv::dnn_cuda::tool {

using Inputs = std::map<TensorId, Tensor>;

/// The request's model, or that of its engine file with that one's options, under --target and --tuning.
[[nodiscard]] Blueprint openBlueprint(const Request& request);

/// The same, with an engine file's `opt` shapes declared in place of its profile.
[[nodiscard]] Blueprint openAtOptShapes(const Request& request);

/// --target comes before DNN_CUDA_FORCE's precision.
[[nodiscard]] Settings settingsFor(const Blueprint& blueprint, const Request& request);

/// For those two, with an engine file's tuning, but without its interface.
[[nodiscard]] Session openSession(const Request& request);

/// Those of --input.
[[nodiscard]] Inputs readInputs(const Model& model, const Request& request);

/// Those of --shape.
[[nodiscard]] std::map<TensorId, ShapeRange> readShapes(const Model& model, const Request& request);

/// Fills in the others, with the shapes of --shape or else of the model. Floats are random from 0 to 1; integers are 1.
void inventInputs(const Model& model, const Request& request, Inputs& inputs);

}  // namespace cv::dnn_cuda::tool
