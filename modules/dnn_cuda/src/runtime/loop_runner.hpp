#pragma once

#include "runtime/graph_runner.hpp"

namespace cv::dnn_cuda {

/// Drives ONNX's Loop: the body runs on the backend, and the host decides whether it runs again.
class LoopRunner {
public:
    LoopRunner(const RunnerContext& context, HostCall call);

    /// The final values of the loop's variables, and then its stacked results.
    std::vector<Tensor> run(const std::vector<Tensor>& slots, Run& run);

private:
    void requireIterationsLeft(std::int64_t count, Run& run) const;
    [[nodiscard]] Tensor stack(const std::vector<Tensor>& parts, TensorId output) const;

    RunnerContext context_;
    HostCall call_;
    const Graph& body_;
    GraphRunner runner_;
};

}  // namespace cv::dnn_cuda
