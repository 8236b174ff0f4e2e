#pragma once

#include <cstddef>
#include <functional>

namespace cv::dnn_cuda {

/// How many cores this process may run on.
[[nodiscard]] int availableCores();

/// Calls `task(0) ... task(count - 1)` on short-lived threads, for work of milliseconds and more, and rethrows the
/// first exception. A nested call runs on its own thread alone.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace cv::dnn_cuda
