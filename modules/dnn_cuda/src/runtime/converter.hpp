#pragma once

#include "pipeline/conversion.hpp"
#include "runtime/compiled_model.hpp"

namespace cv::dnn_cuda {

/// Converts single tensors on a backend, and keeps the plans of the last few kinds.
class Converter {
public:
    explicit Converter(Backend& backend) : backend_(backend) {}

    /// The result is on the device, unless there was nothing to do.
    [[nodiscard]] Tensor convert(const Tensor& tensor, const Conversion& conversion, Queue& queue);

private:
    Backend& backend_;
    LruCache<std::pair<Conversion, std::unique_ptr<CompiledModel>>> models_{8};
};

}  // namespace cv::dnn_cuda
