#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace cv::dnn_cuda::csl {

/// Bytes by key, shared between processes. Any trouble with the disk is a miss, never an error.
class DiskCache {
public:
    static constexpr std::size_t kUsualLimit = std::size_t{512} << 20;

    /// With an empty path, nothing is kept. Past `limit` bytes, the entries that were unused for longest go.
    explicit DiskCache(std::filesystem::path directory = {}, std::size_t limit = kUsualLimit);

    [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
    void store(std::string_view key, std::string_view value) const;

private:
    [[nodiscard]] std::filesystem::path fileOf(std::string_view key) const;

    void trim() const;

    std::filesystem::path directory_;
    std::size_t limit_;
    std::shared_ptr<std::atomic<std::size_t>> storedSinceTrim_;
};

}  // namespace cv::dnn_cuda::csl
