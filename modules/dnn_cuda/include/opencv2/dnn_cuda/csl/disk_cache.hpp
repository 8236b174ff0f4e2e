#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cv::dnn_cuda::csl {

/// Bytes by key, shared between processes. Any trouble with the disk is a miss, never an error.
class DiskCache {
public:
    /// With an empty path, nothing is kept.
    explicit DiskCache(std::filesystem::path directory = {}) : directory_(std::move(directory)) {}

    [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
    void store(std::string_view key, std::string_view value) const;

private:
    [[nodiscard]] std::filesystem::path fileOf(std::string_view key) const;

    std::filesystem::path directory_;
};

}  // namespace cv::dnn_cuda::csl
