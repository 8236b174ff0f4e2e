#include "runtime/compiled_model.hpp"

#include <cmath>

#include "ops/definition.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::size_t kMostRequests = 16;

TensorRanges rangesOf(const Model& model, const Calibration& calibration) {
    TensorRanges ranges;
    for (const auto& [name, range] : calibration.ranges) {
        const std::optional<TensorId> id = model.findTensor(name);
        if (!id) fail("{} has no tensor '{}', so the calibration is for another model", model.source, name);
        const auto extent = static_cast<float>(std::max(-range.lowest, range.highest));
        if (!(range.lowest <= range.highest) || !std::isnormal(extent / 256) || !std::isnormal(256 / extent))
            fail("the calibration's range for '{}', from {} to {}, has no steps", name, range.lowest, range.highest);
        ranges[*id] = range;
    }
    return ranges;
}

}  // namespace

CompiledModel::CompiledModel(std::shared_ptr<const Model> model, Backend& backend, const Options& options)
    : model_(std::move(model)),
      shared_{*model_, backend, rangesOf(*model_, options.calibration), options.loopLimit},
      runners_(kMostRequests) {}

std::shared_ptr<GraphRunner> CompiledModel::runnerFor(const Request& request) {
    const std::scoped_lock lock(mutex_);
    if (const auto* known = runners_.find([&](const auto& entry) { return entry.first == request; }))
        return known->second;
    if (request.precision == Precision::Int8 && shared_.tensorRanges.empty())
        fail("INT8 needs a calibration; a model that is quantised already runs on integers in FP32 and FP16");
    const Graph& graph = model_->graph;
    const auto runner =
        std::make_shared<GraphRunner>(RunnerContext{shared_, request.precision, request.optimizations}, graph,
                                      Frontier::start(graph, graph.inputs, request.outputs), request.outputs);
    return runners_.insert({request, runner}).second;
}

std::vector<Tensor> CompiledModel::run(const Request& request, const GraphRunner::Given& given, Run& run,
                                       const Delivery& delivery) {
    return withContext([&] { return "can't run " + model_->source; },
                       [&] { return runnerFor(request)->run(given, run, delivery); });
}

std::optional<std::vector<TensorType>> CompiledModel::resultsFor(const Request& request,
                                                                 const std::function<TensorType(TensorId)>& given) {
    return withContext([&] { return "can't run " + model_->source; },
                       [&] { return runnerFor(request)->resultsFor(given); });
}

std::vector<std::string> CompiledModel::cpuNodes() const {
    std::vector<std::string> labels;
    for (const Node& node : model_->graph.nodes) {
        if (isHostCode(node)) labels.push_back(node.label());
    }
    return labels;
}

}  // namespace cv::dnn_cuda
