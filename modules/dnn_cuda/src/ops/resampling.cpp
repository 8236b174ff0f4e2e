#include "ops/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cv::dnn_cuda {
namespace {

double sourceOf(double at, std::string_view coordinates, const ResampledAxis& axis) {
    const auto input = static_cast<double>(axis.input);
    // Multiplied before it is divided, so that whole numbers stay whole.
    const auto unscaled = [&](double position) { return position * input / axis.length; };
    const double along = axis.length == 1 ? 0 : at * (input - 1) / (axis.length - 1);
    if (coordinates == "asymmetric") return unscaled(at);
    if (coordinates == "align_corners") return along;
    if (coordinates == "tf_half_pixel_for_nn") return unscaled(at + 0.5);
    if (coordinates == "tf_crop_and_resize") {
        return axis.cropStart * (input - 1) +
               (axis.cropEnd - axis.cropStart) * (axis.length == 1 ? (input - 1) / 2 : along);
    }
    if (coordinates == "pytorch_half_pixel" && axis.length == 1) return 0;
    const double centring = input / 2 * (1 - static_cast<double>(axis.output) / axis.length);
    return unscaled(at + 0.5) - 0.5 + (coordinates == "half_pixel_symmetric" ? centring : 0);
}

double nearestTo(double exact, std::string_view rounding) {
    const double source = static_cast<float>(exact);  // scales are floats, so 3 / 0.6f means 5
    if (rounding == "floor") return std::floor(source);
    if (rounding == "ceil") return std::ceil(source);
    return rounding == "round_prefer_ceil" ? std::floor(source + 0.5) : std::ceil(source - 0.5);
}

double filterAt(double distance, const ResamplingMode& mode) {
    if (mode.filter == "linear") return std::max(1 - distance, 0.0);
    const double a = mode.cubicCoefficient;
    if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

}  // namespace

ResamplingTable::ResamplingTable(const ResamplingMode& mode, const ResampledAxis& axis, Budget& budget) {
    const auto last = static_cast<double>(axis.input - 1);
    const double narrowing = mode.antialias ? std::min(axis.length / static_cast<double>(axis.input), 1.0) : 1;
    const double radius = std::ceil((mode.filter == "cubic" ? 2 : 1) / narrowing);
    const bool nearest = mode.filter == "nearest";
    taps = nearest ? 1 : 2 * static_cast<std::int64_t>(radius);
    budget.spendOnConstant({axis.output, taps});
    for (std::int64_t at = 0; at < axis.output; ++at) {
        const double source = sourceOf(static_cast<double>(at), mode.coordinates, axis);
        inside.push_back(mode.coordinates != "tf_crop_and_resize" || (source >= 0 && source <= last) ? 1 : 0);
        const double first = nearest ? nearestTo(source, mode.rounding) : std::floor(source) - radius + 1;
        for (std::int64_t tap = 0; tap < taps; ++tap) {
            const double index = first + static_cast<double>(tap);
            const bool excluded = mode.excludeOutside && (index < 0 || index > last);
            indices.push_back(static_cast<std::int64_t>(std::fmin(std::fmax(index, 0), last)));
            weights.push_back(nearest ? 1 : excluded ? 0 : filterAt(std::abs(index - source) * narrowing, mode));
        }
        const std::span own = std::span(weights).last(taps);
        const double total = std::accumulate(own.begin(), own.end(), 0.0);
        for (double& weight : own) weight /= total == 0 ? 1 : total;
    }
}

bool ResamplingTable::isIdentity(std::int64_t input) const {
    for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
        if (inside[i / taps] == 0 || (weights[i] != 0 && indices[i] != i / taps)) return false;
    }
    return std::ssize(inside) == input;
}

}  // namespace cv::dnn_cuda
