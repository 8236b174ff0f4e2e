#pragma once

#include <map>
#include <memory>

#include "pipeline/conversion.hpp"
#include "runtime/compiled_model.hpp"

namespace cv::dnn_cuda {

/// A tensor in the caller's memory, on the device or the host, as a matrix whose rows may have gaps.
struct Matrix {
    Tensor rows;
    Shape shape;  ///< of the same elements without the gaps
};

/// The state behind a Net: its inputs, and its plans for each choice of outputs. One thread uses it at a time.
/// CUDA is not touched before it is needed, and after any Error it works as before.
class Session {
public:
    Session(std::shared_ptr<const Model> model, Settings settings, SavedTuning saved = {});
    Session(Session&&) noexcept;
    Session& operator=(Session&&) = delete;
    /// Waits for the forwards in flight.
    ~Session();

    [[nodiscard]] const Model& model() const { return *model_; }

    /// Drops the inputs and plans, and stays on its device.
    void setModel(std::shared_ptr<const Model> model);
    void setPrecision(Precision precision) { settings_.precision = precision; }
    void setOptimizations(Optimizations optimizations) { settings_.optimizations = optimizations; }
    /// How many threads may copy an input.
    void setThreads(int threads) { settings_.threads = threads; }

    /// Copies a contiguous host tensor. It stays the input until it is set again.
    void setInput(TensorId input, const Tensor& value);
    /// Likewise, and converts it on the device.
    void setInput(TensorId input, const Matrix& value, const Conversion& conversion);
    /// Of an input that was set.
    [[nodiscard]] TensorType typeOfInput(TensorId input) const;
    [[nodiscard]] Tensor inputOnHost(TensorId input);

    /// Any tensors of the main graph. The results are contiguous, and the caller's own. Those on the device must go
    /// before the session does.
    std::vector<Tensor> forward(const std::vector<TensorId>& outputs, Residence residence = Residence::Host);
    /// Converts a result into the caller's matrix, which has as many elements.
    void copyOut(const Tensor& result, const Conversion& conversion, const Tensor& rows);

    /// `receive` gets a function that gives the results, or throws. It must call it, and not throw. It runs on another
    /// thread, unless the model has host code.
    using Receiver = std::function<void(const std::function<std::vector<Tensor>()>&)>;
    void forwardAsync(const std::vector<TensorId>& outputs, Receiver receive);

    /// These describe the last forward, and need one. They wait for those in flight.
    [[nodiscard]] std::vector<Job> jobs();
    [[nodiscard]] Report report();
    /// For timing the jobs.
    [[nodiscard]] Queue& queue();

private:
    struct Input {
        Tensor value;
        const Queue* stagedBy = nullptr;
    };
    using Inputs = std::map<TensorId, Input>;
    struct Runtime;

    Runtime& runtime();
    /// The request, with the profile prepared for it and the inputs staged by `queue`.
    Request getReady(const std::vector<TensorId>& outputs, Queue& queue);

    std::shared_ptr<const Model> model_;
    Settings settings_;
    SavedTuning saved_;
    std::unique_ptr<Backend> backend_;
    std::unique_ptr<Runtime> runtime_;
    Inputs inputs_;  // after the queues, in whose memory they lie
};

}  // namespace cv::dnn_cuda
