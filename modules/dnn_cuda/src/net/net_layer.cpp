#include "net/net_layer.hpp"

#include <fmt/ranges.h>

#include "layers/layer_table.hpp"
#include "net/mat_bridge.hpp"
#include "support/bytes.hpp"

namespace cv::dnn_cuda {
namespace {

std::vector<TensorType> typesOf(const std::vector<MatShape>& shapes, DataType type) {
    std::vector<TensorType> types;
    types.reserve(shapes.size());
    for (const MatShape& shape : shapes) types.push_back({type, {shape.begin(), shape.end()}});
    return types;
}

std::vector<Mat> allocate(const std::vector<TensorType>& types) {
    std::vector<Mat> mats;
    mats.reserve(types.size());
    for (const TensorType& type : types) mats.emplace_back(toMatShape(type.shape), depthOf(type.type));
    return mats;
}

/// Gives what the layer's own code throws our context.
template <class Action>
void callLayer(const std::vector<TensorType>& inputs, const Action& action) {
    try {
        action();
    } catch (const std::exception& error) {
        std::vector<std::string> shapes(inputs.size());
        std::ranges::transform(inputs, shapes.begin(), [](const TensorType& input) { return toString(input.shape); });
        fail("it fails on {}: {}", fmt::join(shapes, ", "), error.what());
    }
}

}  // namespace

NetLayer::Needs NetLayer::needsFor(const std::vector<TensorType>& inputs) const {
    std::vector<MatShape> shapes(inputs.size());
    std::ranges::transform(inputs, shapes.begin(), [](const TensorType& input) { return toMatShape(input.shape); });
    Needs needs;
    callLayer(inputs, [&] {
        if (description_ && description_->parameters.contains("has_dynamic_shapes") && !shapes.empty())
            instance_->updateMemoryShapes(shapes);
        std::vector<MatShape> outputs;
        std::vector<MatShape> internals;
        instance_->getMemoryShapes(shapes, requiredOutputs_, outputs, internals);
        needs = {typesOf(outputs, resultType_), typesOf(internals, resultType_)};
#if CV_VERSION_MAJOR >= 5
        std::vector<int> depths(inputs.size());
        std::ranges::transform(inputs, depths.begin(), [](const TensorType& input) { return depthOf(input.type); });
        std::vector<int> outputDepths;
        std::vector<int> internalDepths;
        instance_->getTypes(depths, narrow<int>(outputs.size()), narrow<int>(internals.size()), outputDepths,
                            internalDepths);
        for (std::size_t i = 0; i < outputs.size(); ++i) needs.outputs[i].type = typeOfDepth(outputDepths.at(i));
        for (std::size_t i = 0; i < internals.size(); ++i) needs.internals[i].type = typeOfDepth(internalDepths.at(i));
#endif
    });
    return needs;
}

Terms NetLayer::lower(const NodeContext& c) const {
    const std::vector<TensorType> inputs = inputTypesOf(c);
    LayerDescription layer = description_.value();
    if (layer.type == kNoiseType)
        layer.blobs = {
            Constant(run({Tensor::zeros(inputs.at(0).type, inputs[0].shape)}).at(0).converted(DataType::Float))};
    return lowerLayer(LayerContext(c, layer, resultsFor(inputs)));
}

std::vector<Tensor> NetLayer::run(const std::vector<Tensor>& inputs) const {
    const std::int64_t start = getTickCount();
    std::vector<TensorType> types;
    types.reserve(inputs.size());
    for (const Tensor& input : inputs) types.push_back({input.type, input.shape()});
    // Taken out, so that a layer that throws is finalised again.
    std::optional<Mats> mats = std::exchange(mats_, std::nullopt);
    const bool isNew = !mats || mats->types != types;
    if (isNew) {
        const Needs needs = needsFor(types);
        mats = {types, allocate(types), allocate(needs.outputs), allocate(needs.internals)};
    }
    // Copies, since a layer may write to its inputs, and others may read them too.
    for (std::size_t i = 0; i < inputs.size(); ++i)
        copyBytes(viewOf(mats->inputs[i]).bytes().data(), inputs[i].bytes());
    callLayer(types, [&] {
        const _InputArray given(mats->inputs);
        if (isNew) instance_->finalize(given, _OutputArray(mats->outputs));
        instance_->forward(given, mats->outputs, mats->internals);
    });
    std::vector<Tensor> outputs;
    for (const Mat& output : mats->outputs) outputs.push_back(viewOf(output));
    mats_ = std::move(mats);
    ticks_ += getTickCount() - start;
    return outputs;
}

}  // namespace cv::dnn_cuda
