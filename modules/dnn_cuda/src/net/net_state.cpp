#include "net/net_state.hpp"

#include <ranges>

#include <fmt/ranges.h>
#include <opencv2/core/detail/async_promise.hpp>

#include "graph/tensor_names.hpp"
#include "net/errors.hpp"
#include "net/fixed_layers.hpp"
#include "net/layer_data.hpp"
#include "net/net_layer.hpp"
#include "net/stock.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "support/fail.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda {
namespace {

std::vector<TensorId> flattened(const std::vector<std::vector<TensorId>>& lists) {
    return lists | std::views::join | std::ranges::to<std::vector>();
}

void fulfil(AsyncPromise& promise, const std::function<std::vector<Tensor>()>& compute) noexcept {
    try {
        try {
            promise.setValue(withOpenCvErrors([&] { return toMat(compute().at(0)); }));
        } catch (const Exception& error) {
            promise.setException(error);
        }
    } catch (...) {  // NOLINT(bugprone-empty-catch): a promise throws if nobody holds its result any more
    }
}

}  // namespace

bool isCudaBackend(int backend) {
    // Read once, as OpenCV does.
    static const bool kIsDefault = [] {
        const char* chosen = std::getenv("OPENCV_DNN_BACKEND_DEFAULT");
        return chosen != nullptr && parseCount(chosen) == dnn::DNN_BACKEND_CUDA;
    }();
    return backend == dnn::DNN_BACKEND_CUDA || (backend == dnn::DNN_BACKEND_DEFAULT && kIsDefault);
}

// The input layer's parameters are never read, and live exactly as long as the Net's shared part.
NetState* NetState::find(const dnn::Net& net) {
    const std::vector<Mat>& blobs = inputLayerData(net).params.blobs;
    return blobs.empty() ? nullptr : static_cast<NetState*>(ownedData(blobs[0]));
}

NetState& NetState::of(const dnn::Net& net) {
    if (NetState* known = find(net)) return *known;
    const auto state = std::make_shared<NetState>();
    inputLayerData(net).params.blobs = {matOwning(state, {0, 1}, CV_8U, state.get())};
    return *state;
}

NetOrigin& NetState::changeOrigin() {
    isTranslated_ = false;
    untranslatable_.reset();
    modelUse_.relay.reset();
    return origin_;
}

void NetState::setOptions(const Options& options) {
    Settings settings = Settings::fromEnvironment(options);
    if (settings_.executor == Executor::Reference)
        std::tie(settings.executor, settings.forced) = std::tie(settings_.executor, settings_.forced);
    if (session_) inputs_.takeBack(*session_);
    session_.reset();
    settings_ = std::move(settings);
    isTranslated_ = deviceChecked_ = ranOnCpu_ = false;
    noDevice_.reset();
    lastResults_.reset();
}

bool NetState::wantsCuda() const {
    return settings_.forced || isCudaBackend(backend_) ||
           (backend_ == dnn::DNN_BACKEND_DEFAULT && isCudaTarget(target_));
}

void NetState::setInput(dnn::Net& net, const Blob& blob, const std::string& name) {
    const InputName input = findInput(net, name);
    const bool forCuda = wantsCuda() && !noDevice_ && !untranslatable_;
    if (forCuda) {
        if (input.number < 0 && origin_.onnx() != nullptr)
            std::ignore = inputNamed(*origin_.onnx(), name);  // lists the inputs
        if (input.number < 0) fail("the Net has no input '{}'", name);
        requireBlob(blob.mat, name);
        if (isTranslated_) {
            session_->setThreads(std::max(getNumThreads(), 1));
            if (inputs_.tryToPass(input, blob, *session_)) return;
        }
    }
    // Net::dump needs an input, so OpenCV gets the first in any case. Only its new engine would object to the type.
    const bool toOpenCv = !forCuda || (!inputs_.has(input) && !usesNewEngine(net));
    if (toOpenCv)
        callStock<&dnn::Net::setInput>(net, plainBlob(blob, input.name, origin_).mat, name, blob.scale, blob.mean);
    if (!inputs_.has(input)) isTranslated_ = false;
    if (input.number >= 0) inputs_.keep(input, blob, toOpenCv);
}

void NetState::reportCpuUse(const std::string& cause, std::string_view consequence) {
    if (settings_.strict) fail("{}, and DNN_CUDA_STRICT or Options::strict forbids the CPU", cause);
    if (std::exchange(lastWarning_, cause) != cause) warn(fmt::format("{}; {}", cause, consequence));
}

void NetState::unfuseOpenCvsLayers(dnn::Net& net) const {
    for (const bool fuses : {!fuses_, fuses_}) setOpenCvsFusion(net, fuses);
}

void NetState::adopt(dnn::Net& net, NetOrigin::Translation translation) {
    std::vector<CpuLayer> cpuLayers;
    std::vector<std::string> labels;
    for (const Node& node : translation.model->graph.nodes) {
        if (!isHostCode(node)) continue;
        cpuLayers.push_back({&node, &dynamic_cast<const NetLayer&>(*node.definition)});
        labels.push_back(node.label());
    }
    if (!labels.empty()) {
        reportCpuUse(fmt::format("there is only CPU code for {}", fmt::join(labels, ", ")),
                     "the rest of the Net runs on CUDA");
        unfuseOpenCvsLayers(net);
    }
    if (!session_) {
        session_.emplace(translation.model, settings_);
    } else if (translation.model != translation_.model) {
        inputs_.takeBack(*session_);
        session_->setModel(translation.model);
    }
    translation_ = std::move(translation);
    cpuLayers_ = std::move(cpuLayers);
    resolved_.clear();
    isTranslated_ = true;
}

std::optional<std::string> NetState::obstacle(dnn::Net& net) {
    if (settings_.executor == Executor::Gpu && !std::exchange(deviceChecked_, true))
        noDevice_ = csl::whyNoDevice(settings_.device);
    if (noDevice_) return "there is no usable GPU: " + *noDevice_;
    if (isTranslated_ || untranslatable_) return untranslatable_;
    auto outcome = origin_.translate(net, inputs_.given(session(), origin_));
    if (const auto* reason = std::get_if<std::string>(&outcome)) return untranslatable_ = *reason;
    adopt(net, std::get<NetOrigin::Translation>(std::move(outcome)));
    return std::nullopt;
}

bool NetState::prepareForward(dnn::Net& net) {
    if (wantsCuda()) {
        const std::optional<std::string> reason = obstacle(net);
        if (!reason) return true;
        reportCpuUse(*reason, "this Net runs on the CPU");
        // OpenCV may have taken CUDA for its own default.
        if (isCudaBackend(backend_)) callStock<&dnn::Net::setPreferableBackend>(net, dnn::DNN_BACKEND_OPENCV);
    }
    if (origin_.cpuError()) std::rethrow_exception(origin_.cpuError());
    inputs_.passToOpenCv(net, session(), origin_);
    origin_.stopWatchingFields(net);
    lastResults_.reset();
    ranOnCpu_ = true;
    isTranslated_ = false;  // as in OpenCV, a change of backend sees the blobs as they are then
    return false;
}

const std::vector<TensorId>& NetState::resolve(const dnn::Net& net, const std::string& name) {
    if (const auto known = resolved_.find(name); known != resolved_.end()) return known->second;
    std::vector<TensorId> tensors;
    if (name.empty()) {
        for (const String& output : defaultOutputs(net))
            tensors.append_range(tensorsNamed(*translation_.model, output));
    } else {
        tensors = tensorsNamed(*translation_.model, name);
    }
    if (tensors.empty()) fail("the layer '{}' has no output", name);
    return resolved_[name] = tensors;
}

std::vector<std::vector<TensorId>> NetState::startForward(const dnn::Net& net, const std::vector<std::string>& names,
                                                          Ports ports) {
    if (names.empty()) fail("no output is named");
    Session& session = session_.value();
    inputs_.passToSession(session, translation_);
    const bool targetIsForced = settings_.forced && settings_.executor == Executor::Gpu;
    const Precision narrow = settings_.precision == Precision::Int8 ? Precision::Int8 : Precision::Fp16;
    const Precision wide = settings_.precision == Precision::Tf32 ? Precision::Tf32 : Precision::Fp32;
    session.setPrecision(targetIsForced ? settings_.precision : target_ == dnn::DNN_TARGET_CUDA_FP16 ? narrow : wide);
    session.setOptimizations(fuses_ ? settings_.optimizations : settings_.optimizations.unfused());

    std::vector<std::vector<TensorId>> wanted;
    for (const std::string& name : names) {
        wanted.push_back(resolve(net, name));
        if (ports == Ports::First) wanted.back().resize(1);
    }
    return wanted;
}

void NetState::finishForward() {
    for (CpuLayer& cpu : cpuLayers_) cpu.ticks = cpu.layer->takeTicks();
    lastResults_.emplace();
}

std::vector<std::vector<Tensor>> NetState::forwardToTensors(const dnn::Net& net, const std::vector<std::string>& names,
                                                            Ports ports) {
    const std::vector<std::vector<TensorId>> wanted = startForward(net, names, ports);
    std::vector<Tensor> tensors = session_.value().forward(flattened(wanted));
    std::vector<std::vector<Tensor>> results;
    auto next = tensors.begin();
    for (const std::vector<TensorId>& ofLayer : wanted) {
        for (Tensor& tensor : results.emplace_back(ofLayer.size())) tensor = std::move(*next++);
    }
    finishForward();
    return results;
}

std::vector<std::vector<Mat>> NetState::forward(const dnn::Net& net, const std::vector<std::string>& names,
                                                Ports ports) {
    std::vector<std::vector<Mat>> results;
    for (const std::vector<Tensor>& ofLayer : forwardToTensors(net, names, ports))
        std::ranges::transform(ofLayer, std::back_inserter(results.emplace_back()), toMat);
    lastResults_ = results;
    return results;
}

void NetState::forwardToGpuMats(const dnn::Net& net, const std::vector<std::string>& names, Ports ports,
                                OutputArrayOfArrays destination) {
    const std::vector<TensorId> wanted = flattened(startForward(net, names, ports));
    Session& session = session_.value();
    writeToGpuMats(destination, session.forward(wanted, Residence::Device), session);
    finishForward();
}

AsyncArray NetState::forwardAsync(const dnn::Net& net, const std::string& name) {
    const std::vector<TensorId> wanted = startForward(net, {name}, Ports::First).at(0);
    AsyncPromise promise;
    AsyncArray result = promise.getArrayResult();
    session_.value().forwardAsync(wanted, [promise](const auto& compute) mutable { fulfil(promise, compute); });
    finishForward();
    return result;
}

Report NetState::report(const dnn::Net& net) {
    if (lastResults_) return session_.value().report();
    if (!ranOnCpu_) fail("the Net has not run yet");
    return {.deviceName = "the CPU", .cpuNodes = net.getLayerNames()};
}

std::shared_ptr<const Model> NetState::modelForEngine(dnn::Net& net, const Options& options) {
    GivenInputs inputs = inputs_.given(session(), origin_);
    for (const auto& [name, range] : options.shapes) {
        const InputName input = findInput(net, name);
        if (input.number < 0) fail("the Net has no input '{}'", name);
        GivenInput& given = inputs[input.number];
        if (!input.name.empty()) given.name = input.name;
        given.type.shape = range.opt;
    }
    const auto outcome = origin_.translate(net, inputs);
    if (const auto* reason = std::get_if<std::string>(&outcome)) fail("{}", *reason);
    const auto& translation = std::get<NetOrigin::Translation>(outcome);
    Model model = *translation.model;
    if (std::ranges::any_of(model.graph.nodes, isHostCode)) unfuseOpenCvsLayers(net);
    for (const auto& [number, input] : inputs) {
        TensorInfo& info =
            model.tensors[translation.isOfLayers ? model.graph.inputs.at(number) : inputNamed(model, input.name)];
        info.shape = withDeclaredRank(input.type.shape, info);
        info.type = info.type.value_or(input.type.type);
    }
    if (translation.isOfLayers) model = withFixedLayers(model, Profile::of(model, options));
    return std::make_shared<const Model>(std::move(model));
}

std::optional<std::vector<double>> NetState::layerTicks(const dnn::Net& net) {
    if (!lastResults_) return std::nullopt;
    const std::vector<String> names = net.getLayerNames();
    std::map<std::string_view, std::size_t> layerOf;
    for (std::size_t i = 0; i < names.size(); ++i) layerOf.emplace(nodeNameOf(names[i]), i);
    std::vector<double> ticks(names.size());
    // A node for which OpenCV has no layer counts with the one before it.
    std::size_t layer = 0;
    const auto charge = [&](std::string_view node, double amount) {
        if (const auto found = layerOf.find(nodeNameOf(node)); found != layerOf.end()) layer = found->second;
        ticks.at(layer) += amount;
    };
    Session& session = session_.value();
    for (const Job& job : session.jobs()) {
        for (const StepTime& step : session.queue().stepTimes(job))
            charge(step.origin, step.microseconds * 1e-6 * getTickFrequency());
    }
    for (const CpuLayer& cpu : cpuLayers_) charge(cpu.node->name, static_cast<double>(cpu.ticks));
    return ticks;
}

}  // namespace cv::dnn_cuda
