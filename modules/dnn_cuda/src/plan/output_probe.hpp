#pragma once

#include "plan/plan.hpp"

namespace cv::dnn_cuda {

/// Runs a recipe over a poisoned output, and returns the end of what it wrote, where partial tiles are.
[[nodiscard]] std::vector<double> probeOutput(Launcher& launcher, const Step& step, const Recipe& recipe,
                                              const Bindings& bindings);

/// Whether two probes of a step differ by no more than the order of a sum explains.
[[nodiscard]] bool probesAgree(const Step& step, const std::vector<double>& a, const std::vector<double>& b);

}  // namespace cv::dnn_cuda
