#include <array>
#include <cmath>
#include <ranges>
#include <set>

#include "model_inputs.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::tool {
namespace {

constexpr std::array kTolerances{1e-4, 1e-2, 0.15, 1e-2};  // by precision
constexpr double kInfinite = std::numeric_limits<double>::infinity();

/// The L2 norm of the difference, over that of `expected`. Where either is not finite, they must be the same.
double relativeError(const Tensor& actual, const Tensor& expected) {
    if (actual.shape() != expected.shape()) return kInfinite;
    const std::vector<double> ours = actual.values<double>();
    const std::vector<double> right = expected.values<double>();
    double difference = 0;
    double size = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) {
        if (std::isfinite(ours[i]) && std::isfinite(right[i])) {
            difference += std::pow(ours[i] - right[i], 2);
            size += std::pow(right[i], 2);
        } else if (ours[i] != right[i] && !(std::isnan(ours[i]) && std::isnan(right[i]))) {
            return kInfinite;
        }
    }
    return difference == 0 ? 0 : std::sqrt(difference / size);
}

/// A model as it really runs, beside the host evaluator in FP32 with no optimisation.
class Comparison {
public:
    Comparison(const std::shared_ptr<const Model>& model, const Settings& settings, const Inputs& inputs)
        : tested_(model, settings),
          plain_(model, {.executor = Executor::Reference, .optimizations = Optimizations::none()}) {
        for (const auto& [id, tensor] : inputs) {
            tested_.setInput(id, tensor);
            plain_.setInput(id, tensor);
        }
    }

    /// The evaluator is slow, so it computes all that may be asked for in one run.
    void expect(const std::vector<TensorId>& ids) {
        const std::vector<Tensor> values = plain_.forward(ids);
        for (std::size_t i = 0; i < ids.size(); ++i) expected_[ids[i]] = values[i];
    }

    /// All that comes before them is fused as usual.
    [[nodiscard]] std::vector<double> errorsOf(const std::vector<TensorId>& ids) {
        const std::vector<Tensor> values = tested_.forward(ids);
        if (!expected_.contains(ids.at(0))) expect(ids);
        std::vector<double> errors(ids.size());
        for (std::size_t i = 0; i < ids.size(); ++i) errors[i] = relativeError(values[i], expected_.at(ids[i]));
        return errors;
    }

    [[nodiscard]] Report report() { return tested_.report(); }

private:
    Session tested_;
    Session plain_;
    std::map<TensorId, Tensor> expected_;
};

struct Computed {
    TensorId tensor;
    const Node* node;
};

/// What `last` is computed from, in the model's order, and then itself.
std::vector<Computed> ancestryOf(const Graph& graph, TensorId last) {
    std::set<TensorId> needed{last};
    std::vector<Computed> ancestry;
    for (const Node& node : graph.nodes | std::views::reverse) {
        for (const TensorId id : node.outputs) {
            if (!needed.contains(id)) continue;
            ancestry.push_back({id, &node});
            for (const TensorId read : node.reads()) needed.insert(read);
        }
    }
    std::ranges::reverse(ancestry);
    return ancestry;
}

/// A tensor that departs although all that its node reads agrees. `last` must depart.
Computed firstToDepart(const Graph& graph, TensorId last, const std::function<bool(TensorId)>& departs) {
    for (;;) {
        // Each try is a plan of its own, so there are as few as possible. An error may fade again, or lie on one branch
        // alone, so what bisection finds is only a suspect.
        const std::vector<Computed> ancestry = ancestryOf(graph, last);
        const Computed suspect = *std::partition_point(ancestry.begin(), ancestry.end() - 1,
                                                       [&](const Computed& one) { return !departs(one.tensor); });
        const std::vector<TensorId> reads = suspect.node->reads();
        const auto earlier = std::ranges::find_if(ancestry, [&](const Computed& one) {
            return std::ranges::contains(reads, one.tensor) && departs(one.tensor);
        });
        if (earlier == ancestry.end()) return suspect;
        last = earlier->tensor;
    }
}

}  // namespace

void check(const Request& request) {
    const Blueprint blueprint = openAtOptShapes(request);
    const Model& model = *blueprint.model;
    const double tolerance =
        request.tolerance.value_or(kTolerances.at(static_cast<std::size_t>(blueprint.options.precision)));
    Inputs inputs = readInputs(model, request);
    inventInputs(model, request, inputs);
    Comparison comparison(blueprint.model, settingsFor(blueprint, request), inputs);

    const std::vector<TensorId>& outputs = model.graph.outputs;
    const std::vector<double> errors = comparison.errorsOf(outputs);
    const Report report = comparison.report();
    fmt::print("Relative errors of {} on {}\n", nameOf(report.precision), report.deviceName);
    for (std::size_t i = 0; i < outputs.size(); ++i)
        fmt::print("  {:8.1e}  {}\n", errors[i], model.tensors[outputs[i]].name);
    const auto worst = std::ranges::max_element(errors);
    if (*worst <= tolerance) return fmt::print("All are within {:g}.\n", tolerance);

    const TensorId output = outputs[worst - errors.begin()];
    std::vector<TensorId> suspects;
    for (const Computed& one : ancestryOf(model.graph, output)) suspects.push_back(one.tensor);
    if (suspects.empty()) fail("the output '{}', which no node computes, departs", model.tensors[output].name);
    comparison.expect(suspects);
    std::map<TensorId, double> known{{output, *worst}};
    const Computed first = firstToDepart(model.graph, output, [&](TensorId id) {
        if (!known.contains(id)) known[id] = comparison.errorsOf({id})[0];
        return known[id] > tolerance;
    });
    fail("{} is the first to depart: its output '{}' has an error of {:.1e}, and its inputs are within {:g}",
         first.node->label(), model.tensors[first.tensor].name, known[first.tensor], tolerance);
}

}  // namespace cv::dnn_cuda::tool
