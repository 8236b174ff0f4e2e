#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "graph/tensor.hpp"
#include "support/digest.hpp"

namespace cv::dnn_cuda {

/// An immutable host tensor with an identity. A large one that is derived from others is computed only when it is
/// read, so planning a model again finds its weights on the device without folding them again. Copies share it.
class Constant {
public:
    using Recipe = std::function<Tensor(const std::vector<Tensor>& sources)>;

    explicit Constant(Tensor tensor);

    /// `operation` must identify what `recipe` does to the sources.
    Constant(DataType type, Shape shape, const Digest& operation, std::vector<Constant> sources, Recipe recipe);

    [[nodiscard]] DataType type() const;
    [[nodiscard]] const Shape& shape() const;
    [[nodiscard]] const Tensor& tensor() const;

    /// Equal digests mean equal tensors.
    [[nodiscard]] const Digest& digest() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace cv::dnn_cuda
