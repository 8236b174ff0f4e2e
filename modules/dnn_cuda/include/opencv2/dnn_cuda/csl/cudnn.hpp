#pragma once

#include <cstddef>
#include <memory>
#include <source_location>
#include <vector>

#include <cudnn_graph.h>

#include "opencv2/dnn_cuda/csl/library.hpp"
#include "opencv2/dnn_cuda/csl/stream.hpp"

namespace cv::dnn_cuda::csl {

void check(cudnnStatus_t status, std::source_location where = std::source_location::current());

namespace cudnn {

/// Loads cuDNN on first use. A handle serves one thread at a time; copies share it.
class Handle {
public:
    Handle();
    [[nodiscard]] cudnnHandle_t get() const noexcept { return handle_.get(); }

private:
    std::shared_ptr<cudnnContext> handle_;
};

/// Shapes are (batch, channels, spatial...) and (outputs, channels per group, spatial...), with any strides.
struct Convolution {
    TensorDescription input, weights, output;
    std::vector<std::int64_t> strides, dilations, padsBefore, padsAfter;
};

/// One of the graph API's engines, ready to run a convolution.
class ConvolutionPlan {
public:
    /// Up to `limit` plans in the order of cuDNN's heuristics. All sum in FP32, give the same bits on every run,
    /// keep the precision of their inputs (no TF32), and need no compilation.
    [[nodiscard]] static std::vector<ConvolutionPlan> find(const Handle& handle, const Convolution& convolution,
                                                           std::size_t limit, std::size_t workspaceLimit);

    [[nodiscard]] std::size_t workspaceBytes() const noexcept { return workspaceBytes_; }
    void enqueue(const ProductPointers& pointers, StreamView stream) const;

private:
    ConvolutionPlan(Handle handle, std::shared_ptr<const class Descriptor> plan, std::size_t workspaceBytes);

    Handle handle_;
    std::shared_ptr<const Descriptor> plan_;
    std::size_t workspaceBytes_;
};

}  // namespace cudnn
}  // namespace cv::dnn_cuda::csl
