#include "runtime/session.hpp"

#include <algorithm>
#include <cmath>

#include "ops/operator_table.hpp"
#include "support/log.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::size_t kMostRequests = 16;

bool isFinite(const Tensor& tensor) {
    return std::ranges::all_of(tensor.values<double>(), [](double value) { return std::isfinite(value); });
}

}  // namespace

Session::Session(std::shared_ptr<const Model> model, Options options)
    : model_(std::move(model)), options_(std::move(options)), requests_(kMostRequests) {}

void Session::setModel(std::shared_ptr<const Model> model) {
    executables_.clear();
    requests_ = LruCache<Request>(kMostRequests);
    inputs_.clear();
    outgrewHalf_ = false;
    model_ = std::move(model);
}

void Session::setInput(TensorId input, const Tensor& value) {
    const Tensor copy = backend_ ? backend_->stage(input, value, options_.threads) : value.converted(value.type);
    inputs_.insert_or_assign(input, copy);
}

const Tensor* Session::input(TensorId input) const {
    const auto found = inputs_.find(input);
    return found == inputs_.end() ? nullptr : &found->second;
}

Tensor Session::requiredInput(TensorId id) const {
    if (input(id) == nullptr) fail("the input '{}' has not been set", model_->tensors[id].name);
    return *input(id);
}

std::vector<Tensor> Session::run(Target target, const std::vector<TensorId>& outputs) {
    Request* request = requests_.find([&](const Request& known) {
        return known.target == target && known.optimizations == options_.optimizations && known.outputs == outputs;
    });
    if (request == nullptr) {
        const Graph& graph = model_->graph;
        const RunnerContext context{*model_, *backend_, weightRanges_, target, options_.optimizations};
        request =
            &requests_.insert({target, options_.optimizations, outputs,
                               GraphRunner(context, graph, Frontier::start(graph, graph.inputs, outputs), outputs)});
    }
    std::ignore = backend_->takeOverflow();
    std::vector<Tensor> results = withContext(
        [&] { return "can't run " + model_->source; },
        [&] { return request->runner.run([&](TensorId id) { return requiredInput(id); }, Residence::Host); });
    executables_ = request->runner.lastExecutables();
    return results;
}

std::vector<Tensor> Session::forward(const std::vector<TensorId>& outputs) {
    if (!backend_) {
        requireSupported(*model_);
        backend_ = options_.executor == Executor::Gpu ? makeGpuBackend(options_) : makeReferenceBackend();
        for (const auto& [id, value] : std::map(inputs_)) setInput(id, value);
    }
    if (options_.target == Target::Fp32 || outgrewHalf_) return run(Target::Fp32, outputs);
    std::vector<Tensor> results = run(Target::Fp16, outputs);
    if (!backend_->takeOverflow()) return results;

    // A frame that holds inf or NaN raises the flag too, and that says nothing about the next.
    if (std::ranges::all_of(inputs_, [&](const auto& entry) { return isFinite(entry.second); })) {
        warn(fmt::format("values in {} exceed the range of FP16, so it runs in FP32 from now on", model_->source));
        outgrewHalf_ = true;
    }
    return run(Target::Fp32, outputs);
}

}  // namespace cv::dnn_cuda
