#pragma once

#include <optional>
#include <vector>

#include "plan/recipe.hpp"

// Each family of kernels turns the steps that it can run into Recipes.
namespace cv::dnn_cuda {

/// Our own ways to run a step, the most promising first: at least one, and at most `limit`.
[[nodiscard]] std::vector<Choice> proposeChoices(const Step& step, const Machine& machine, std::size_t limit);

/// Whether there is more than one way to run it.
[[nodiscard]] inline bool isTunable(const Step& step) {
    return step.isProduct() || step.is<Attention>() || step.is<Pool>() || step.reduces();
}

/// Nothing if the choice is none of ours, or does not suit the step.
[[nodiscard]] std::optional<Recipe> realizeChoice(const Step& step, const Choice& choice, const Machine& machine);

/// A map without vectors is what an odd size of the same step would need.
enum class Vectors : std::uint8_t { Widest, None };
[[nodiscard]] KernelLaunch planMap(const Step& step, const Machine& machine, Vectors vectorization = Vectors::Widest);
[[nodiscard]] Recipe planSort(const Step& step);
[[nodiscard]] Recipe planScan(const Step& step);
[[nodiscard]] Recipe planScatter(const Step& step);
[[nodiscard]] Recipe planSuppress(const Step& step);
[[nodiscard]] Recipe planReadFrames(const Step& step);

[[nodiscard]] std::vector<Ints> proposeRows(const Step& step, const Machine& machine);
[[nodiscard]] std::optional<Recipe> planRows(const Step& step, const Ints& parameters, const Machine& machine);

/// The parameters of pools and depthwise convolutions.
[[nodiscard]] std::vector<Ints> proposeWindows(const Step& step, const Machine& machine);
[[nodiscard]] std::optional<Recipe> planWindow(const Step& step, const Ints& parameters);

[[nodiscard]] std::vector<Ints> proposeAttentions(const Step& step, const Machine& machine);
[[nodiscard]] std::optional<Recipe> planAttention(const Step& step, const Ints& parameters, const Machine& machine);

/// Those of the other convolutions, and of matrix products.
[[nodiscard]] std::vector<Ints> proposeProducts(const Step& step, const Machine& machine, std::size_t limit);
[[nodiscard]] std::optional<Recipe> planProduct(const Step& step, const Ints& parameters, const Machine& machine);

}  // namespace cv::dnn_cuda
