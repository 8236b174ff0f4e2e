#include "ops/activation.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

Term negativeLogLikelihood(Ctx c, const Term& logProbabilities) {
    const Term labels = cast(c.input(1, logProbabilities.rank() - 1, logProbabilities.rank() - 1), DataType::Int64);
    const Term counts = c.has("ignore_index") ? ~equal(labels, c.integer("ignore_index", 0)) : equal(labels, labels);
    const Term weight =
        select(counts, c.hasInput(2) ? take(widen(c.input(2)), 0, labels) : Argument(1).like(logProbabilities), 0);
    Term loss = select(counts, -squeeze(takeAlong(logProbabilities, {1}, {unsqueeze(labels, 1)}), {1}) * weight, 0);
    const Axes all = axisRange(0, loss.rank());
    const std::string_view reduction = c.choice("reduction", {"mean", "sum", "none"});
    if (reduction != "none")
        loss = reshape(reduction == "sum" ? sum(loss, all) : sum(loss, all) / sum(weight, all), {});
    return cast(loss, c.input(0).type());
}

Outputs softmaxCrossEntropy(Ctx c) {
    const Term logProbabilities = logSoftmax(widen(c.input(0, 2)), {1});
    return {negativeLogLikelihood(c, logProbabilities), cast(logProbabilities, c.input(0).type())};
}

constexpr Operator kOperators[] = {
    {"NegativeLogLikelihoodLoss", [](Ctx c) -> Outputs { return negativeLogLikelihood(c, widen(c.input(0, 2))); }},
    {"SoftmaxCrossEntropyLoss", softmaxCrossEntropy},
};

}  // namespace

OperatorFamily lossOperators() { return {"Losses", kOperators}; }

}  // namespace cv::dnn_cuda
