#include "plan/families.hpp"

namespace cv::dnn_cuda {
namespace {

bool slidesWindow(const Step& step) {
    const auto* convolution = step.as<Convolution>();
    return convolution != nullptr ? isDepthwise(*convolution, step.inputs[1].shape()) : step.is<Pool>();
}

std::string familyOf(const Step& step) {
    if (slidesWindow(step)) return "window";
    if (step.isProduct()) return "product";
    return step.reduces() ? "rows" : std::string(step.name());
}

}  // namespace

std::vector<Choice> proposeChoices(const Step& step, const Machine& machine, std::size_t limit) {
    std::vector<Ints> all(1);
    if (slidesWindow(step)) {
        all = proposeWindows(step, machine);
    } else if (step.is<Attention>()) {
        all = proposeAttentions(step, machine);
    } else if (step.isProduct()) {
        all = proposeProducts(step, machine, limit);
    } else if (step.reduces()) {
        all = proposeRows(step, machine);
    }
    std::vector<Choice> choices;
    for (std::size_t i = 0; i < std::min(limit, all.size()); ++i)
        choices.push_back({familyOf(step), std::move(all[i])});
    return choices;
}

std::optional<Recipe> realizeChoice(const Step& step, const Choice& choice, const Machine& machine) {
    if (choice.family != familyOf(step)) return std::nullopt;
    if (slidesWindow(step)) return planWindow(step, choice.parameters);
    if (step.isProduct()) return planProduct(step, choice.parameters, machine);
    if (step.is<Attention>()) return planAttention(step, choice.parameters, machine);
    if (step.is<Sort>()) return planSort(step);
    if (step.is<Scan>()) return planScan(step);
    if (step.is<Scatter>()) return planScatter(step);
    if (step.is<Suppress>()) return planSuppress(step);
    if (step.is<ReadFrames>()) return planReadFrames(step);
    return step.reduces() ? planRows(step, choice.parameters, machine) : planMap(step, machine);
}

}  // namespace cv::dnn_cuda
