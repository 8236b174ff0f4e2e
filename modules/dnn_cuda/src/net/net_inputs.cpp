#include "net/net_inputs.hpp"

#include "graph/tensor_names.hpp"
#include "net/stock.hpp"

namespace cv::dnn_cuda {

namespace {

void pass(const Blob& blob, Session& session, TensorId id) {
    if (blob.kind != Blob::Kind::Mat) return passGpuBlob(session, id, blob);
    session.setInput(id, toTensor(blob, session.model().tensors[id]));
}

}  // namespace

Blob plainBlob(const Blob& blob, const std::string& input, const NetOrigin& origin) {
    if (blob.kind == Blob::Kind::Mat) return blob;
    const Model* const model = origin.onnx();
    return asPlainBlob(blob, model != nullptr ? model->tensors[inputNamed(*model, input)] : TensorInfo{input});
}

void NetInputs::keep(const InputName& input, const Blob& blob, bool inOpenCv) {
    Entry& entry = entries_[input.number];
    Blob copy{entry.kept ? entry.kept->mat : Mat(), blob.scale, blob.mean};
    if (blob.kind == Blob::Kind::Mat) {
        blob.mat.copyTo(copy.mat);
    } else {
        copy = {hostCopyOf(blob), blob.scale, blob.mean, Blob::Kind::CopyOfGpuMat};
    }
    entry = {input.name, copy, entry.inSession, inOpenCv};
}

bool NetInputs::tryToPass(const InputName& input, const Blob& blob, Session& session) {
    const auto found = entries_.find(input.number);
    if (found == entries_.end() || found->second.inSession == kAbsent) return false;
    Entry& entry = found->second;
    pass(blob, session, entry.inSession);
    entry.kept.reset();
    entry.inOpenCv = false;
    return true;
}

GivenInputs NetInputs::given(const Session* session, const NetOrigin& origin) const {
    GivenInputs inputs;
    for (const auto& [number, entry] : entries_) {
        const Tensor kept = entry.kept ? toTensor(plainBlob(*entry.kept, entry.name, origin), {entry.name}) : Tensor();
        const TensorType type =
            entry.kept ? TensorType{kept.type, kept.shape()} : session->typeOfInput(entry.inSession);
        inputs[number] = {entry.name, {type.type, type.shape}};
    }
    return inputs;
}

Blob NetInputs::Entry::plain(Session* session, const NetOrigin& origin) const {
    return kept ? plainBlob(*kept, name, origin) : Blob{toMat(session->inputOnHost(inSession))};
}

std::map<std::string, Blob> NetInputs::plainBlobs(Session* session, const NetOrigin& origin) const {
    std::map<std::string, Blob> blobs;
    for (const auto& [number, entry] : entries_) blobs.emplace(entry.name, entry.plain(session, origin));
    return blobs;
}

void NetInputs::passToSession(Session& session, const NetOrigin::Translation& translation) {
    const Model& model = *translation.model;
    for (auto& [number, entry] : entries_) {
        if (!entry.kept) continue;
        const TensorId id = translation.isOfLayers ? model.graph.inputs.at(number) : inputNamed(model, entry.name);
        pass(*entry.kept, session, id);
        entry.inSession = id;
        entry.kept.reset();
    }
}

void NetInputs::passToOpenCv(dnn::Net& net, Session* session, const NetOrigin& origin) {
    for (auto& [number, entry] : entries_) {
        if (entry.inOpenCv) continue;
        const Blob blob = entry.plain(session, origin);
        callStock<&dnn::Net::setInput>(net, blob.mat, entry.name, blob.scale, blob.mean);
        entry.inOpenCv = true;
    }
}

void NetInputs::takeBack(Session& session) {
    for (auto& [number, entry] : entries_) {
        if (!entry.kept) entry.kept = Blob{toMat(session.inputOnHost(entry.inSession)).clone()};
        entry.inSession = kAbsent;
    }
}

}  // namespace cv::dnn_cuda
