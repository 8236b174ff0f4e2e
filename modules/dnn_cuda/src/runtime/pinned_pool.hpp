#pragma once

#include <memory>
#include <optional>

#include "graph/tensor.hpp"

namespace cv::dnn_cuda {

/// Host tensors in pinned memory, which return to the pool when their last holder lets go, on any thread and even
/// after the pool is gone. Pinned memory can't be paged out, so past a limit there are none.
class PinnedPool {
public:
    PinnedPool();

    [[nodiscard]] std::optional<Tensor> allocate(DataType type, const Shape& shape);

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace cv::dnn_cuda
