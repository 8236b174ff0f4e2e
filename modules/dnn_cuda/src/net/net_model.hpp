#pragma once

#include <map>

#include <opencv2/dnn/dnn.hpp>

#include "ops/segment.hpp"

namespace cv::dnn_cuda {

/// An input that a program has set.
struct GivenInput {
    std::string name;
    TensorType type;
};

/// By their number among the Net's inputs.
using GivenInputs = std::map<int, GivenInput>;

/// A node for each layer of a Net of OpenCV's classic engine, and an input for each number up to the highest given.
/// The model suits inputs of any size; those given tell how many outputs each layer has.
[[nodiscard]] Model modelOfLayers(const dnn::Net& net, const GivenInputs& inputs);

/// The number of an input, or -1. The empty name is the first.
[[nodiscard]] int classicInputNumber(const dnn::Net& net, const std::string& name);

}  // namespace cv::dnn_cuda
