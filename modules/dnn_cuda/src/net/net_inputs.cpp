#include "net/net_inputs.hpp"

#include "graph/tensor_names.hpp"
#include "net/stock.hpp"

namespace cv::dnn_cuda {

void NetInputs::keep(const InputName& input, const Blob& blob, bool inOpenCv) {
    Entry& entry = entries_[input.number];
    Mat copy = entry.kept ? entry.kept->mat : Mat();
    blob.mat.copyTo(copy);
    entry = {input.name, Blob{copy, blob.scale, blob.mean}, entry.inSession, inOpenCv};
}

bool NetInputs::tryToPass(const InputName& input, const Blob& blob, Session& session) {
    const auto found = entries_.find(input.number);
    if (found == entries_.end() || found->second.inSession == kAbsent) return false;
    Entry& entry = found->second;
    session.setInput(entry.inSession, toTensor(blob, session.model().tensors[entry.inSession]));
    entry.kept.reset();
    entry.inOpenCv = false;
    return true;
}

GivenInputs NetInputs::given(const Session* session) const {
    GivenInputs inputs;
    for (const auto& [number, entry] : entries_) {
        const Tensor tensor = entry.kept ? toTensor(*entry.kept, {entry.name}) : *session->input(entry.inSession);
        inputs[number] = {entry.name, {tensor.type, tensor.shape()}};
    }
    return inputs;
}

void NetInputs::passToSession(Session& session, const NetOrigin::Translation& translation) {
    const Model& model = *translation.model;
    for (auto& [number, entry] : entries_) {
        if (!entry.kept) continue;
        const TensorId id = translation.isOfLayers ? model.graph.inputs.at(number) : inputNamed(model, entry.name);
        session.setInput(id, toTensor(*entry.kept, model.tensors[id]));
        entry.inSession = id;
        entry.kept.reset();
    }
}

void NetInputs::passToOpenCv(dnn::Net& net, const Session* session) {
    for (auto& [number, entry] : entries_) {
        if (entry.inOpenCv) continue;
        const Blob blob = entry.blob(session);
        callStock<&dnn::Net::setInput>(net, blob.mat, entry.name, blob.scale, blob.mean);
        entry.inOpenCv = true;
    }
}

void NetInputs::takeBack(const Session& session) {
    for (auto& [number, entry] : entries_) {
        if (!entry.kept) entry.kept = Blob{entry.blob(&session).mat.clone()};
        entry.inSession = kAbsent;
    }
}

}  // namespace cv::dnn_cuda
