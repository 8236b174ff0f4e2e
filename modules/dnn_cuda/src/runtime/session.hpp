#pragma once

#include <map>
#include <memory>

#include "runtime/graph_runner.hpp"

namespace cv::dnn_cuda {

/// The state behind a Net: its inputs, and its plans for each choice of outputs. One thread uses it at a time.
/// CUDA is not touched before the first forward, and after any Error it works as before.
class Session {
public:
    Session(std::shared_ptr<const Model> model, Options options);

    [[nodiscard]] const Model& model() const { return *model_; }

    /// Drops the inputs and plans, and stays on its device.
    void setModel(std::shared_ptr<const Model> model);
    void setTarget(Target target) { options_.target = target; }
    void setOptimizations(Optimizations optimizations) { options_.optimizations = optimizations; }
    /// How many threads may copy an input.
    void setThreads(int threads) { options_.threads = threads; }

    /// Copies a contiguous host tensor. It stays the input until it is set again.
    void setInput(TensorId input, const Tensor& value);
    /// The copy, on the host; null if it was never set.
    [[nodiscard]] const Tensor* input(TensorId input) const;

    /// Any tensors of the main graph. The results are contiguous, on the host, and the caller's own.
    std::vector<Tensor> forward(const std::vector<TensorId>& outputs);

    /// These describe the last forward, and need one.
    [[nodiscard]] const Backend& backend() const { return *backend_; }
    [[nodiscard]] const std::vector<std::shared_ptr<Executable>>& executables() const { return executables_; }

private:
    struct Request {
        Target target;
        Optimizations optimizations;
        std::vector<TensorId> outputs;
        GraphRunner runner;
    };

    std::vector<Tensor> run(Target target, const std::vector<TensorId>& outputs);
    [[nodiscard]] Tensor requiredInput(TensorId id) const;

    std::shared_ptr<const Model> model_;
    Options options_;
    bool outgrewHalf_ = false;
    WeightRanges weightRanges_;
    std::unique_ptr<Backend> backend_;  // before all that lives in its memory
    std::map<TensorId, Tensor> inputs_;
    LruCache<Request> requests_;
    std::vector<std::shared_ptr<Executable>> executables_;
};

}  // namespace cv::dnn_cuda
