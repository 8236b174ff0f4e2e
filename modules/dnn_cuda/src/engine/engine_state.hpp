#pragma once

#include "engine/blueprint.hpp"
#include "opencv2/dnn_cuda/engine.hpp"
#include "pipeline/wrapped_model.hpp"
#include "runtime/preparation.hpp"

namespace cv::dnn_cuda {

/// What an Engine's copies and Contexts share. Only the compiled model changes, under locks of its own.
struct EngineState {
    explicit EngineState(Blueprint source, const SavedTuning& saved = {});

    /// The empty name is the first input.
    [[nodiscard]] const BindingInfo& binding(std::string_view name) const;
    [[nodiscard]] std::size_t inputCount() const { return wrapped.profile.ranges().size(); }
    /// The index of an input of the wrapped model.
    [[nodiscard]] std::size_t indexOf(TensorId input) const;

    /// The shape that the wrapped model gets for a binding's. Fails if it is outside the profile.
    [[nodiscard]] static Shape checkedShape(const BindingInfo& input, const Shape& shape);

    Blueprint blueprint;
    Settings settings;
    WrappedModel wrapped;
    Request request;
    /// Whether there is a plan for pageable inputs of the `opt` shapes, which the host may narrow.
    bool hasHostPlan;
    std::unique_ptr<Backend> backend;
    CompiledModel compiled;
    Preparation preparation;
    std::vector<BindingInfo> bindings;
};

}  // namespace cv::dnn_cuda
