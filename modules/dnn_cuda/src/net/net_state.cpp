#include "net/net_state.hpp"

#include "graph/tensor_names.hpp"
#include "net/stock.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "support/fail.hpp"
#include "support/log.hpp"

namespace cv::dnn_cuda {
namespace {

/// Programs write to a layer's blobs through no function of ours, so we can only look.
Digest digestOfWeights(const dnn::Net& net) {
    Digester digester;
    const std::size_t layers = net.getLayerNames().size();
    for (int id = 1; std::cmp_less_equal(id, layers); ++id) {
        for (const Mat& blob : net.getLayer(id)->blobs) {
            const Mat dense = blob.isContinuous() ? blob : blob.clone();
            digester.add(id, digestOf({reinterpret_cast<const std::byte*>(dense.data),
                                       dense.total() * CV_ELEM_SIZE(dense.type())}));
        }
    }
    return digester.finish();
}

}  // namespace

// The input layer has no blobs of its own, and lives exactly as long as the Net's shared part.
NetState* NetState::find(const dnn::Net& net) {
    const std::vector<Mat>& blobs = net.getLayer(0)->blobs;
    return blobs.empty() ? nullptr : static_cast<NetState*>(ownedData(blobs[0]));
}

NetState& NetState::of(const dnn::Net& net) {
    if (NetState* known = find(net)) return *known;
    const auto state = std::make_shared<NetState>();
    net.getLayer(0)->blobs = {matOwning(state, {1, 1}, CV_8U, state.get())};
    return *state;
}

void NetState::setModel(const dnn::Net& net, Model model, std::exception_ptr cpuError) {
    session_.emplace(std::make_shared<const Model>(std::move(model)), options_);
    cpuError_ = std::move(cpuError);
    weightsAsRead_ = digestOfWeights(net);
    edited_ = false;
}

bool NetState::wantsCuda() const {
    return options_.forced || backend_ == dnn::DNN_BACKEND_CUDA ||
           (backend_ == dnn::DNN_BACKEND_DEFAULT && isCudaTarget(target_));
}

void NetState::setInput(dnn::Net& net, const Blob& blob, const std::string& name) {
    if (!session_ || edited_) {
        passInputsToOpenCv(net);
        return callStock<&dnn::Net::setInput>(net, blob.mat, name, blob.scale, blob.mean);
    }
    const TensorId input = inputNamed(session_->model(), name);
    if (wantsCuda() && !noDevice_) {
        session_->setThreads(std::max(getNumThreads(), 1));
        session_->setInput(input, toTensor(blob, session_->model().tensors[input]));
        onlyInOpenCv_.erase(input);
        onlyInSession_.insert(input);
    } else {
        callStock<&dnn::Net::setInput>(net, blob.mat, name, blob.scale, blob.mean);
        onlyInOpenCv_[input] = {blob.mat.clone(), blob.scale, blob.mean};
        onlyInSession_.erase(input);
    }
}

void NetState::passInputsToOpenCv(dnn::Net& net) {
    for (const TensorId input : onlyInSession_) {
        const Session& session = session_.value();
        callStock<&dnn::Net::setInput>(net, toMat(*session.input(input)), session.model().tensors[input].name, 1.0,
                                       Scalar());
    }
    onlyInSession_.clear();
}

std::optional<std::string> NetState::obstacle() {
    if (options_.executor == Executor::Gpu && !std::exchange(deviceChecked_, true)) noDevice_ = csl::whyNoDevice();
    if (noDevice_) return "there is no usable GPU: " + *noDevice_;
    if (importError_) throw Error(*importError_);
    if (!session_) return "only Nets that were read from ONNX can run on CUDA";
    if (edited_) return "a Net that was changed after it was read can't run on CUDA";
    return std::nullopt;
}

bool NetState::prepareForward(dnn::Net& net) {
    lastTicks_.reset();
    if (const auto before = std::exchange(weightsAsRead_, std::nullopt); before && *before != digestOfWeights(net))
        edited_ = true;
    if (wantsCuda()) {
        const std::optional<std::string> reason = obstacle();
        if (!reason) return true;
        if (options_.strict) fail("{}, and DNN_CUDA_STRICT forbids the CPU", *reason);
        if (!std::exchange(warned_, true)) warn(*reason + "; this Net runs on the CPU");
    }
    if (cpuError_) std::rethrow_exception(cpuError_);
    passInputsToOpenCv(net);
    return false;
}

const std::vector<TensorId>& NetState::resolve(const dnn::Net& net, const std::string& name) {
    if (const auto known = resolved_.find(name); known != resolved_.end()) return known->second;
    return resolved_[name] = tensorsNamed(session_.value().model(), name.empty() ? net.getLayerNames().back() : name);
}

std::vector<std::vector<Mat>> NetState::forward(const dnn::Net& net, const std::vector<std::string>& names,
                                                Ports ports) {
    const std::int64_t start = getTickCount();
    Session& session = session_.value();
    for (const auto& [input, blob] : onlyInOpenCv_)
        session.setInput(input, toTensor(blob, session.model().tensors[input]));
    onlyInOpenCv_.clear();
    const bool targetIsForced = options_.forced && options_.executor == Executor::Gpu;
    session.setTarget(targetIsForced                         ? options_.target
                      : target_ == dnn::DNN_TARGET_CUDA_FP16 ? Target::Fp16
                                                             : Target::Fp32);

    std::vector<std::vector<Mat>> results;
    std::vector<TensorId> wanted;
    for (const std::string& name : names) {
        const std::vector<TensorId>& all = resolve(net, name);
        results.emplace_back(ports == Ports::All ? all.size() : 1);
        wanted.insert(wanted.end(), all.begin(), all.begin() + std::ssize(results.back()));
    }
    const std::vector<Tensor> tensors = session.forward(wanted);
    auto next = tensors.begin();
    for (std::vector<Mat>& ofLayer : results) {
        for (Mat& mat : ofLayer) mat = toMat(*next++);
    }
    lastResults_ = results;
    lastTicks_ = getTickCount() - start;
    return results;
}

}  // namespace cv::dnn_cuda
