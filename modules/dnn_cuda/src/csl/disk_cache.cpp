#include "opencv2/dnn_cuda/csl/disk_cache.hpp"

#include <fstream>
#include <sstream>

#include "opencv2/dnn_cuda/error.hpp"
#include "support/digest.hpp"
#include "support/replace_file.hpp"

// A file is named by its key's digest, and holds its value's digest followed by the value.
namespace cv::dnn_cuda::csl {

namespace fs = std::filesystem;

fs::path DiskCache::fileOf(std::string_view key) const { return directory_ / digestOf(key).hex(); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
    if (directory_.empty()) return std::nullopt;
    std::ifstream file(fileOf(key), std::ios::binary);
    std::string checksum;
    if (!std::getline(file, checksum)) return std::nullopt;
    std::ostringstream rest;
    rest << file.rdbuf();
    std::string value = std::move(rest).str();
    if (digestOf(value).hex() != checksum) return std::nullopt;
    return value;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
    if (directory_.empty()) return;
    std::error_code ignored;
    // The cache holds code that will be run, so only its owner may write to it.
    if (fs::create_directories(directory_, ignored)) fs::permissions(directory_, fs::perms::owner_all, ignored);

    try {
        replaceFile(fileOf(key), {digestOf(value).hex(), "\n", value}, Keeping::Cache);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it costs time only
    }
}

}  // namespace cv::dnn_cuda::csl
