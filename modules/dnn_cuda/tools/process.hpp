#pragma once

#include <optional>
#include <string>
#include <vector>

// Other programs are found on the PATH, and no shell reads their arguments.
namespace cv::dnn_cuda::tool {

using Command = std::vector<std::string>;

/// Runs it on our own streams, passes on the signals that are sent to us alone, and gives its status as wait() does.
[[nodiscard]] int runInOurPlace(const Command& command);

/// What it prints for this input, or nothing if it fails. It is an Error if it can't be started.
[[nodiscard]] std::optional<std::string> outputOf(const Command& command, std::string_view input = "");

/// A file that has no name in any folder, and goes with this object.
class MemoryFile {
public:
    MemoryFile();
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile();

    [[nodiscard]] int descriptor() const { return descriptor_; }
    /// By which the user's other processes reach it.
    [[nodiscard]] std::string path() const;

private:
    int descriptor_;
};

}  // namespace cv::dnn_cuda::tool
