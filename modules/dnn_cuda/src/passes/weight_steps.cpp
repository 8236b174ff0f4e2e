#include "passes/weight_steps.hpp"

#include <algorithm>
#include <cmath>

namespace cv::dnn_cuda {
namespace {

bool areMultiples(std::span<const float> weights, double step) {
    // A weight and the largest have each been rounded to a float, and perhaps twice.
    constexpr double kSlack = 3e-7;
    return std::ranges::all_of(weights, [&](double weight) {
        const double steps = std::rint(weight / step);
        return steps >= -128 && steps <= 127 && std::abs(weight - steps * step) <= kSlack * std::abs(weight);
    });
}

std::optional<double> stepOf(std::span<const float> weights, Rounding rounding) {
    double largest = 0;
    for (const float weight : weights) {
        if (!std::isfinite(weight)) return std::nullopt;
        largest = std::max<double>(largest, std::abs(weight));
    }
    if (largest == 0) return 1;
    const auto asFloat = [](double step) {
        return std::isnormal(static_cast<float>(step)) ? std::optional(step) : std::nullopt;
    };
    for (int steps = 128; steps > 0; --steps) {
        if (areMultiples(weights, largest / steps)) return asFloat(largest / steps);
    }
    // Training leaves dead filters with weights that are next to nothing.
    return rounding == Rounding::Allowed ? asFloat(largest / 127).value_or(1) : std::optional<double>();
}

std::optional<Constant> findSteps(const Tensor& rows, Rounding rounding) {
    const std::vector<float> weights = rows.values<float>();
    const auto depth = static_cast<std::size_t>(rows.shape()[1]);
    if (!isFloat(rows.type) && !areMultiples(weights, 1)) return std::nullopt;
    std::vector<double> steps(rows.shape()[0], 1);
    for (std::size_t row = 0; isFloat(rows.type) && row < steps.size(); ++row) {
        const std::optional<double> step = stepOf(std::span(weights).subspan(row * depth, depth), rounding);
        if (!step) return std::nullopt;
        steps[row] = *step;
    }
    return Constant(Tensor::of(rows.type, {std::ssize(steps)}, steps));
}

}  // namespace

std::optional<Term> stepsOf(const Term& rows, Rounding rounding, WeightSteps& known) {
    const Constant& weights = *rows.constant();
    const Digest key = Digester().add(weights.digest(), rounding).finish();
    if (!known.contains(key)) known.emplace(key, findSteps(weights.tensor(), rounding));
    const std::optional<Constant>& steps = known.at(key);
    return steps ? std::optional(rows.builder().constant(*steps)) : std::nullopt;
}

}  // namespace cv::dnn_cuda
