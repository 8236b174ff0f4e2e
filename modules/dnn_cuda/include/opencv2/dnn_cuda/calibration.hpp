#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace cv::dnn_cuda {

/// What Precision::Int8 needs to know of a model: the tensors to quantise, by name, and the range that each one's 256
/// steps cover. A Calibrator makes it.
struct Calibration {
    struct Range {
        double lowest = 0;
        double highest = 0;

        bool operator==(const Range&) const = default;
    };

    std::map<std::string, Range> ranges;

    [[nodiscard]] static Calibration load(const std::filesystem::path& file);
    /// Replaces the file in one step, or leaves it as it was.
    void save(const std::filesystem::path& file) const;

    bool operator==(const Calibration&) const = default;
};

}  // namespace cv::dnn_cuda
