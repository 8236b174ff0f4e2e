#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plan/recipe.hpp"

namespace cv::dnn_cuda {

/// cuDNN and cuBLASLt as rivals of our own kernels. A library computes the bare product, and a map of ours adds the
/// epilogue, so they agree with our kernels on every activation and on FP16's range. Each is loaded on first use.
class Libraries {
public:
    Libraries();
    Libraries(const Libraries&) = delete;
    Libraries& operator=(const Libraries&) = delete;
    ~Libraries();

    /// What the libraries might run the step with. It loads nothing.
    [[nodiscard]] static std::vector<Choice> propose(const Step& step);

    /// Nothing if the choice is not a library's, if that is not installed, or if it has no such plan for the step.
    [[nodiscard]] std::optional<Recipe> realize(const Step& step, const Choice& choice, const Machine& machine);

private:
    struct Handles;
    std::unique_ptr<Handles> handles_;
};

}  // namespace cv::dnn_cuda
