#pragma once

#include <chrono>
#include <cstdio>
#include <mutex>
#include <string_view>

namespace cv::dnn_cuda {

/// A line on a terminal that counts the parts of a task, once that takes long. It is erased at the end. Nothing is
/// written to a file or a pipe. Threads may share it.
class Progress {
public:
    Progress(std::string_view task, std::size_t parts, std::FILE* stream = stderr,
             std::chrono::milliseconds patience = std::chrono::milliseconds(300));
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void advance();

private:
    std::string_view task_;
    std::size_t parts_;
    std::FILE* stream_;
    std::chrono::steady_clock::time_point showsFrom_;
    std::mutex mutex_;
    std::size_t done_ = 0;
    bool isShown_ = false;
};

}  // namespace cv::dnn_cuda
