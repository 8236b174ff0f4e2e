#pragma once

#include "runtime/graph_runner.hpp"

namespace cv::dnn_cuda {

/// What is asked of a model.
struct Request {
    Precision precision = Precision::Fp32;
    Optimizations optimizations;
    std::vector<TensorId> outputs;  ///< any tensors of the main graph

    bool operator==(const Request&) const = default;
};

/// A model with its plans for each request. Threads share it, each with a Queue of its backend.
class CompiledModel {
public:
    /// The backend must outlive it.
    CompiledModel(std::shared_ptr<const Model> model, Backend& backend, const Options& options = {});

    [[nodiscard]] const Model& model() const { return *model_; }

    /// `given` is asked for each input that the outputs need.
    std::vector<Tensor> run(const Request& request, const GraphRunner::Given& given, Run& run,
                            const Delivery& delivery = {});

    /// The types of the results, without a run. Nothing if only a run can tell.
    [[nodiscard]] std::optional<std::vector<TensorType>> resultsFor(const Request& request,
                                                                    const std::function<TensorType(TensorId)>& given);

    /// Has each graph keep so many more plans. Before the first run.
    void keepMorePlans(std::size_t count) { shared_.morePlans = count; }

    /// The nodes that are host code.
    [[nodiscard]] std::vector<std::string> cpuNodes() const;

private:
    std::shared_ptr<GraphRunner> runnerFor(const Request& request);

    std::shared_ptr<const Model> model_;
    SharedByRunners shared_;
    std::mutex mutex_;
    LruCache<std::pair<Request, std::shared_ptr<GraphRunner>>> runners_;
};

}  // namespace cv::dnn_cuda
