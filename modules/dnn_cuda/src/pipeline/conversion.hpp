#pragma once

#include <functional>

#include "opencv2/dnn_cuda/interface.hpp"
#include "ops/node_context.hpp"

namespace cv::dnn_cuda {

/// From one format of a tensor to another.
struct Conversion {
    Channels from = Channels::First;
    Channels to = Channels::First;
    Normalization normalization;
    std::optional<DataType> type;  ///< by default the same, or floats if it normalises

    bool operator==(const Conversion&) const = default;

    /// Any numbers that there are for each axis, in the new order of axes. None stay none.
    [[nodiscard]] Ints reordered(const Ints& values) const;
    [[nodiscard]] Term operator()(const Term& x) const;
};

/// A node that `lower` gives its meaning.
[[nodiscard]] Node definedNode(std::string op, std::string name, std::vector<TensorId> inputs,
                               std::vector<TensorId> outputs, std::function<Terms(const NodeContext&)> lower);

[[nodiscard]] Node conversionNode(const Conversion& conversion, std::string name, TensorId input, TensorId output);

}  // namespace cv::dnn_cuda
