#pragma once

#include "graph/model.hpp"
#include "graph/profile.hpp"
#include "pipeline/frames.hpp"

namespace cv::dnn_cuda {

/// A model with the nodes of an Interface around it. Its inputs and outputs are the engine's bindings.
struct WrappedModel {
    struct FrameInput {
        std::size_t index = 0;
        Fit fit = Fit::Stretch;
        Canvas canvas;
    };

    std::shared_ptr<const Model> model;
    Profile profile;
    std::optional<FrameInput> frames;
};

/// `profile` is that of the model itself.
[[nodiscard]] WrappedModel wrap(const Model& model, const Profile& profile, const Interface& interface);

}  // namespace cv::dnn_cuda
