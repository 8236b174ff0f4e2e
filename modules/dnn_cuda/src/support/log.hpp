#pragma once

#include <cstdio>
#include <string_view>

#include <fmt/core.h>

namespace cv::dnn_cuda {

/// One line on standard error. A closed stream is no reason to fail a forward.
inline void logLine(std::string_view message) {
    static_cast<void>(std::fputs(fmt::format("dnn_cuda: {}\n", message).c_str(), stderr));
}

inline void warn(std::string_view message) { logLine(fmt::format("warning: {}", message)); }

}  // namespace cv::dnn_cuda
