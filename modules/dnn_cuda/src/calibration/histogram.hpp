#pragma once

#include <span>
#include <vector>

#include "opencv2/dnn_cuda/calibration.hpp"

namespace cv::dnn_cuda {

/// Of the magnitudes of a tensor's values. Its bins double in width whenever a value lies beyond them.
class Histogram {
public:
    /// Fails on inf and NaN.
    void add(std::span<const float> values);

    [[nodiscard]] Calibration::Range whole() const { return range_; }

    /// The range whose 8-bit steps keep the distribution closest to what it is, by Kullback and Leibler's divergence.
    [[nodiscard]] Calibration::Range leastDivergent() const;

private:
    static constexpr std::size_t kBins = 4096;

    Calibration::Range range_;
    double width_ = 0;
    std::vector<double> counts_ = std::vector<double>(kBins);  ///< without zeros, which any steps keep
};

}  // namespace cv::dnn_cuda
