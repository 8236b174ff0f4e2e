#include "runtime/session.hpp"

#include <algorithm>
#include <cmath>

#include "ops/operator_table.hpp"
#include "runtime/converter.hpp"
#include "runtime/preparation.hpp"
#include "runtime/queue_pool.hpp"
#include "support/log.hpp"

namespace cv::dnn_cuda {
namespace {

bool isFinite(const Tensor& tensor) {
    return std::ranges::all_of(tensor.values<double>(), [](double value) { return std::isfinite(value); });
}

template <class Inputs>
const Tensor& requiredInput(const Inputs& inputs, const Model& model, TensorId id) {
    const auto found = inputs.find(id);
    if (found == inputs.end()) fail("the input '{}' has not been set", model.tensors[id].name);
    return found->second.value;
}

}  // namespace

/// What lives on the backend. The forwards in flight share it.
struct Session::Runtime {
    Runtime(std::shared_ptr<const Model> source, Backend& backend, const Options& options)
        : model(std::move(source), backend, options),
          hasHostCode(!model.cpuNodes().empty()),
          converter(backend),
          queues(backend) {}

    std::vector<Tensor> run(const Request& request, const Inputs& inputs, Queue& queue, Residence residence) {
        Run run{queue};
        std::ignore = queue.takeOverflow();
        std::vector<Tensor> results =
            model.run(request, [&](TensorId id) { return requiredInput(inputs, model.model(), id); }, run, {residence});
        if (residence == Residence::Device) queue.synchronize();
        const std::scoped_lock lock(mutex);
        lastJobs = std::move(run.jobs);
        lastPrecision = request.precision;
        return results;
    }

    std::vector<Tensor> forward(Request request, const Inputs& inputs, Queue& queue, Residence residence) {
        if (usesHalf(request.precision) && !outgrewHalf) {
            std::vector<Tensor> results = run(request, inputs, queue, residence);
            if (!queue.takeOverflow()) return results;
            // A frame that holds inf or NaN raises the flag too, and that says nothing about the next.
            const auto holdsNumbers = [&](const auto& entry) { return isFinite(queue.toHost(entry.second.value)); };
            if (std::ranges::all_of(inputs, holdsNumbers) && !outgrewHalf.exchange(true))
                warn(fmt::format("values in {} exceed the range of FP16, so it runs in FP32 from now on",
                                 model.model().source));
        }
        if (usesHalf(request.precision)) request.precision = Precision::Fp32;
        return run(request, inputs, queue, residence);
    }

    CompiledModel model;
    bool hasHostCode;
    Converter converter;
    std::atomic<bool> outgrewHalf = false;
    std::vector<Request> prepared;
    std::mutex mutex;  ///< guards the last jobs and precision
    Precision lastPrecision = Precision::Fp32;
    QueuePool queues;
    std::vector<Job> lastJobs;
};

Session::Session(std::shared_ptr<const Model> model, Settings settings, SavedTuning saved)
    : model_(std::move(model)), settings_(std::move(settings)), saved_(std::move(saved)) {}

Session::Session(Session&&) noexcept = default;

Session::~Session() {
    if (runtime_) runtime_->queues.drain();
}

Session::Runtime& Session::runtime() {
    if (runtime_) return *runtime_;
    requireSupported(*model_);
    if (!backend_) backend_ = makeBackend(settings_, saved_);
    saved_ = {};
    runtime_ = std::make_unique<Runtime>(model_, *backend_, settings_);
    if (!settings_.shapes.empty()) runtime_->model.keepMorePlans(Profile::kMostListed);
    return *runtime_;
}

Queue& Session::queue() { return runtime().queues.current(); }

void Session::setModel(std::shared_ptr<const Model> model) {
    if (runtime_) runtime_->queues.drain();
    inputs_.clear();
    runtime_.reset();
    model_ = std::move(model);
}

void Session::setInput(TensorId input, const Tensor& value) {
    Queue* const stager = runtime_ ? &queue() : nullptr;
    inputs_[input] = {stager != nullptr ? stager->stage(input, value, settings_.threads) : value.converted(value.type),
                      stager};
}

void Session::setInput(TensorId input, const Matrix& value, const Conversion& conversion) {
    Queue& current = queue();
    const Tensor dense = current.allocate({value.rows.type, value.rows.shape()});
    current.copyRows(dense, value.rows);
    const Tensor converted =
        runtime_->converter.convert(dense.withLayout(Layout::contiguous(value.shape)), conversion, current);
    if (converted.storage != dense.storage) current.synchronize();  // any queue may read it
    inputs_[input] = {converted};
}

TensorType Session::typeOfInput(TensorId input) const {
    const Tensor& value = requiredInput(inputs_, *model_, input);
    return {value.type, value.shape(), value.residence};
}

Tensor Session::inputOnHost(TensorId input) {
    const Tensor& value = requiredInput(inputs_, *model_, input);
    return value.residence == Residence::Host ? value : queue().toHost(value);
}

Request Session::getReady(const std::vector<TensorId>& outputs, Queue& queue) {
    Request request{settings_.precision, settings_.optimizations, outputs};
    for (auto& [id, input] : inputs_) {
        if (input.value.residence == Residence::Host && input.stagedBy != &queue)
            input = {queue.stage(id, input.value, settings_.threads), &queue};
    }
    if (settings_.shapes.empty()) return request;

    const std::vector<TensorId>& ids = model_->graph.inputs;
    const Profile profile = Profile::of(*model_, settings_, [&](TensorId id) { return typeOfInput(id).shape; });
    for (std::size_t i = 0; i < ids.size(); ++i)
        requireWithin(profile.ranges()[i], typeOfInput(ids[i]).shape, model_->tensors[ids[i]].name);
    if (std::ranges::contains(runtime_->prepared, request)) return request;
    Rehearsal rehearsal{request};
    for (std::size_t i = 0; i < ids.size(); ++i) {
        rehearsal.values.push_back(inventTensor(typeOfInput(ids[i]).type, profile.ranges()[i].max));
        rehearsal.residences.push_back(typeOfInput(ids[i]).residence);
    }
    runtime_->queues.reserve(prepare(runtime_->model, *backend_, profile, rehearsal).footprint);
    return runtime_->prepared.emplace_back(request);
}

std::vector<Tensor> Session::forward(const std::vector<TensorId>& outputs, Residence residence) {
    Queue& current = queue();
    return runtime_->forward(getReady(outputs, current), inputs_, current, residence);
}

void Session::copyOut(const Tensor& result, const Conversion& conversion, const Tensor& rows) {
    Queue& current = queue();
    const Tensor converted = runtime_->converter.convert(result, conversion, current);
    current.copyRows(rows, converted.withLayout(Layout::contiguous(rows.shape())));
}

void Session::forwardAsync(const std::vector<TensorId>& outputs, Receiver receive) {
    Queue& current = queue();
    auto task = [&runtime = *runtime_, &current, request = getReady(outputs, current), inputs = inputs_,
                 receive = std::move(receive)] {
        receive([&] {
            if (!runtime.hasHostCode) current.adoptThread();
            return runtime.forward(request, inputs, current, Residence::Host);
        });
    };
    // A user's layer may not expect another thread, and a Python one would wait for the interpreter's lock.
    runtime_->hasHostCode ? task() : runtime_->queues.handOver(std::move(task));
}

std::vector<Job> Session::jobs() {
    runtime().queues.waitForAll();
    return runtime_->lastJobs;
}

Report Session::report() {
    const std::vector<Job> last = jobs();
    Report report = backend_->report();
    report.precision = runtime_->lastPrecision;
    for (const Job& job : last) report.kernels = joined(std::move(report.kernels), job.executable->kernels());
    report.cpuNodes = runtime_->model.cpuNodes();
    report.activationBytes = runtime_->queues.deviceBytes();
    return report;
}

}  // namespace cv::dnn_cuda
