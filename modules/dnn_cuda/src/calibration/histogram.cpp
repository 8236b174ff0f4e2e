#include "calibration/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

/// From the `kept` bins with the `clipped` count in the last, to those bins evened out within each of `steps` groups.
double divergenceOf(std::span<const double> kept, double clipped, std::size_t steps) {
    const double within = std::reduce(kept.begin(), kept.end());
    double divergence = 0;
    for (std::size_t step = 0; step < steps; ++step) {
        const std::size_t first = step * kept.size() / steps;
        const std::size_t end = (step + 1) * kept.size() / steps;
        const auto countOf = [&](std::size_t bin) { return kept[bin] + (bin + 1 == kept.size() ? clipped : 0); };
        double total = 0;
        double filled = 0;
        for (std::size_t bin = first; bin < end; ++bin) {
            total += kept[bin];
            filled += countOf(bin) > 0 ? 1 : 0;
        }
        for (std::size_t bin = first; bin < end; ++bin) {
            const double share = countOf(bin) / (within + clipped);
            if (share > 0) divergence += share * std::log(share / (total / filled / within));
        }
    }
    return divergence;
}

}  // namespace

void Histogram::add(std::span<const float> values) {
    for (const double value : values) {
        if (!std::isfinite(value)) fail("it holds inf or NaN");
        range_ = {std::min(range_.lowest, value), std::max(range_.highest, value)};
    }
    const double largest = std::max(-range_.lowest, range_.highest);
    if (width_ == 0) width_ = largest / (kBins - 1);
    while (largest > width_ * (kBins - 0.5)) {
        for (std::size_t bin = 0; bin < kBins; ++bin)
            counts_[bin] = 2 * bin < kBins ? counts_[2 * bin] + counts_[2 * bin + 1] : 0;
        width_ *= 2;
    }
    for (const float value : values) {
        if (value != 0) ++counts_[static_cast<std::size_t>(std::abs(value) / width_)];
    }
}

Calibration::Range Histogram::leastDivergent() const {
    // A spike, as where a black border meets a bias, looks best with the finest steps, whatever they clip.
    constexpr double kMostClipped = 1e-3;
    const std::size_t steps = range_.lowest < 0 ? 128 : 256;
    const double total = std::reduce(counts_.begin(), counts_.end());
    std::size_t best = kBins;
    double least = std::numeric_limits<double>::infinity();
    double clipped = 0;
    for (std::size_t end = kBins; total > 0 && end >= steps && clipped <= kMostClipped * total; --end) {
        const double divergence = divergenceOf(std::span(counts_).first(end), clipped, steps);
        if (divergence < least) std::tie(least, best) = std::tie(divergence, end);
        clipped += counts_[end - 1];
    }
    const double limit = static_cast<double>(best) * width_;
    return {std::max(range_.lowest, -limit), std::min(range_.highest, limit)};
}

}  // namespace cv::dnn_cuda
