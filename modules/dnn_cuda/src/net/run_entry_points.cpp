#include <opencv2/core.hpp>

#include "net/errors.hpp"
#include "net/net_state.hpp"
#include "net/stock.hpp"

// The methods that choose a backend and run a Net. OpenCV never sees the CUDA ids: newer versions assert on them.
using cv::dnn_cuda::callStock;
using cv::dnn_cuda::NetState;
using cv::dnn_cuda::overload;
using cv::dnn_cuda::withOpenCvErrors;

namespace cv::dnn {
namespace {

using Names = std::vector<String>;
using Results = std::vector<std::vector<Mat>>;

/// Nothing if the forward is OpenCV's to run.
std::optional<Results> forwardOnCuda(Net& net, const Names& names, NetState::Ports ports) {
    return withOpenCvErrors([&] -> std::optional<Results> {
        NetState& state = NetState::of(net);
        if (!state.prepareForward(net)) return std::nullopt;
        return state.forward(net, names, ports);
    });
}

/// False unless the results are wanted in GpuMats.
bool forwardToGpuMats(Net& net, const Names& names, NetState::Ports ports, OutputArrayOfArrays destination) {
    if (!dnn_cuda::isOnGpu(destination)) return false;
    withOpenCvErrors([&] {
        NetState& state = NetState::of(net);
        if (!state.prepareForward(net)) dnn_cuda::fail("a Net that runs on the CPU can't write to a GpuMat");
        state.forwardToGpuMats(net, names, ports, destination);
    });
    return true;
}

dnn_cuda::Blob blobOf(InputArray blob, double scale, const Scalar& mean) {
    if (blob.kind() != _InputArray::CUDA_GPU_MAT) return {blob.getMat(), scale, mean};
    const Mat header = dnn_cuda::headerOf(*static_cast<const cuda::GpuMat*>(blob.getObj()));
    return {header, scale, mean, header.empty() ? dnn_cuda::Blob::Kind::Mat : dnn_cuda::Blob::Kind::GpuMat};
}

void deliver(OutputArrayOfArrays destination, const std::vector<Mat>& mats) {
    if (destination.isMatVector()) {
        *static_cast<std::vector<Mat>*>(destination.getObj()) = mats;
    } else if (destination.isUMatVector()) {
        auto& copies = *static_cast<std::vector<UMat>*>(destination.getObj());
        copies.assign(mats.size(), UMat());
        for (std::size_t i = 0; i < mats.size(); ++i) mats[i].copyTo(copies[i]);
    } else if (destination.needed() && !mats.empty()) {
        destination.assign(mats[0]);
    }
}

}  // namespace

CV__DNN_INLINE_NS_BEGIN

void Net::setPreferableBackend(int backendId) {
    callStock<&Net::setPreferableBackend>(*this, dnn_cuda::isCudaBackend(backendId) ? DNN_BACKEND_OPENCV : backendId);
    withOpenCvErrors([&] { NetState::of(*this).setBackend(backendId); });
}

void Net::setPreferableTarget(int targetId) {
    const bool isOurs = dnn_cuda::isCudaTarget(targetId);
    // The new engine would warn that it supports no targets.
    if (!isOurs || !dnn_cuda::usesNewEngine(*this))
        callStock<&Net::setPreferableTarget>(*this, isOurs ? DNN_TARGET_CPU : targetId);
    withOpenCvErrors([&] { NetState::of(*this).setTarget(targetId); });
}

void Net::enableFusion(bool fusion) {
    dnn_cuda::setOpenCvsFusion(*this, fusion);
    withOpenCvErrors([&] { NetState::of(*this).setFusion(fusion); });
}

void Net::setInput(InputArray blob, const String& name, double scalefactor, const Scalar& mean) {
    withOpenCvErrors([&] { NetState::of(*this).setInput(*this, blobOf(blob, scalefactor, mean), name); });
}

Mat Net::forward(const String& outputName) {
    if (const auto results = forwardOnCuda(*this, {outputName}, NetState::Ports::First)) return (*results)[0][0];
    return callStock<overload<Mat(const String&)>(&Net::forward)>(*this, outputName);
}

void Net::forward(OutputArrayOfArrays outputBlobs, const String& outputName) {
    if (forwardToGpuMats(*this, {outputName}, NetState::Ports::All, outputBlobs)) return;
    if (const auto results = forwardOnCuda(*this, {outputName}, NetState::Ports::All))
        return deliver(outputBlobs, (*results)[0]);
    callStock<overload<void(OutputArrayOfArrays, const String&)>(&Net::forward)>(*this, outputBlobs, outputName);
}

void Net::forward(OutputArrayOfArrays outputBlobs, const Names& outBlobNames) {
    if (outBlobNames.empty() && dnn_cuda::usesNewEngine(*this)) return forward(outputBlobs, String());
    if (forwardToGpuMats(*this, outBlobNames, NetState::Ports::First, outputBlobs)) return;
    const auto results = forwardOnCuda(*this, outBlobNames, NetState::Ports::First);
    if (!results)
        return callStock<overload<void(OutputArrayOfArrays, const Names&)>(&Net::forward)>(*this, outputBlobs,
                                                                                           outBlobNames);
    std::vector<Mat> mats;
    for (const std::vector<Mat>& ofLayer : *results) mats.push_back(ofLayer[0]);
    deliver(outputBlobs, mats);
}

void Net::forward(Results& outputBlobs, const Names& outBlobNames) {
    auto results = forwardOnCuda(*this, outBlobNames, NetState::Ports::All);
    if (!results)
        return callStock<overload<void(Results&, const Names&)>(&Net::forward)>(*this, outputBlobs, outBlobNames);
    outputBlobs = *std::move(results);
}

AsyncArray Net::forwardAsync(const String& outputName) {
    const auto result = withOpenCvErrors([&] {
        NetState& state = NetState::of(*this);
        return state.prepareForward(*this) ? std::optional(state.forwardAsync(*this, outputName)) : std::nullopt;
    });
    return result ? *result : callStock<&Net::forwardAsync>(*this, outputName);
}

CV__DNN_INLINE_NS_END
}  // namespace cv::dnn
