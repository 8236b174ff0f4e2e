#pragma once

#include "ops/node_context.hpp"

namespace cv::dnn_cuda {

/// The meaning of a node that is none of ONNX's operators.
class Definition {
public:
    virtual ~Definition() = default;

    /// Whether the node is host code. It then runs between two segments, and is never lowered.
    [[nodiscard]] virtual bool isHostCode() const { return false; }
    [[nodiscard]] virtual Terms lower(const NodeContext& c) const = 0;
    /// Takes and gives contiguous host tensors. The results hold until it runs again.
    [[nodiscard]] virtual std::vector<Tensor> run(const std::vector<Tensor>& /*inputs*/) const {
        fail("it has no host code");
    }
};

[[nodiscard]] inline bool isHostCode(const Node& node) { return node.definition && node.definition->isHostCode(); }

}  // namespace cv::dnn_cuda
