#include "ops/interpolation.hpp"

#include "graph/movement.hpp"

namespace cv::dnn_cuda {
namespace {

Term sumOverRemainingAxes(const Term& x, const Axes& axes, const std::vector<Taps>& taps, const Terms& chosen) {
    if (chosen.size() == axes.size()) return takeAlong(x, axes, chosen);
    std::optional<Term> total;
    for (const auto& [index, weight] : taps[chosen.size()]) {
        Term value = sumOverRemainingAxes(x, axes, taps, joined(chosen, {index}));
        if (weight) value = widen(value) * *weight;
        total = total ? *total + value : value;
    }
    return total.value();
}

}  // namespace

Term toIndex(const Term& whole) { return cast(clamp(whole, -0x1p30, 0x1p30), DataType::Int32); }

Taps linearTaps(const Term& at) {
    const Term low = toIndex(floor(at));
    const Term fraction = at - floor(at);
    return {{low, 1 - fraction}, {low + 1, fraction}};
}

Term interpolate(const Term& x, const Axes& axes, const std::vector<Taps>& taps) {
    return sumOverRemainingAxes(x, axes, taps, {});
}

}  // namespace cv::dnn_cuda
