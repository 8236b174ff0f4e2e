#pragma once

#include <vector>

#include "graph/program.hpp"

namespace cv::dnn_cuda {

[[nodiscard]] Axes channelsLast(int rank);

/// For each value, the order in memory that suits its readers best, or failing that its writer.
[[nodiscard]] std::vector<Axes> chooseAxisOrders(const Program& program);

}  // namespace cv::dnn_cuda
