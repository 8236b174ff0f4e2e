#include "opencv2/dnn_cuda/csl/disk_cache.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opencv2/dnn_cuda/error.hpp"
#include "support/digest.hpp"
#include "support/replace_file.hpp"

// A file is named by its key's digest, and holds a checksum of its key and value, followed by the value.
namespace cv::dnn_cuda::csl {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigestLetters = 32;
constexpr std::size_t kBlockBytes = 4096;

/// Listing the folder is slow, so it is done once for each such part of the limit that is stored.
constexpr std::size_t kTrimsPerLimit = 16;

std::string checksumOf(std::string_view key, std::string_view value) {
    return Digester().add(digestOf(key), digestOf(value)).finish().hex();
}

/// The cache holds code that will be run, so nobody else may have written it.
bool isTrusted(const struct stat& file) {
    return S_ISREG(file.st_mode) && (file.st_uid == geteuid() || file.st_uid == 0) &&
           (file.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string readEntry(const fs::path& path, std::size_t limit) {
    std::string content;
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);  // a pipe would never open
    if (file < 0) return content;
    if (struct stat status{};
        fstat(file, &status) == 0 && isTrusted(status) && std::cmp_less_equal(status.st_size, limit)) {
        content.resize(status.st_size);
        content.resize(std::max<ssize_t>(read(file, content.data(), content.size()), 0));
        futimens(file, nullptr);  // marks it as used
    }
    close(file);
    return content;
}

/// A user may name a folder that holds other things too.
bool isEntry(std::string_view name) {
    return name.size() == kDigestLetters && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

DiskCache::DiskCache(fs::path directory, std::size_t limit)
    : directory_(std::move(directory)),
      limit_(limit),
      storedSinceTrim_(std::make_shared<std::atomic<std::size_t>>(limit)) {}

fs::path DiskCache::fileOf(std::string_view key) const { return directory_ / digestOf(key).hex(); }

std::optional<std::string> DiskCache::load(std::string_view key) const {
    if (directory_.empty()) return std::nullopt;
    const std::string content = readEntry(fileOf(key), limit_);
    if (content.size() < kDigestLetters) return std::nullopt;
    std::string value = content.substr(kDigestLetters);
    return content.starts_with(checksumOf(key, value)) ? std::optional(std::move(value)) : std::nullopt;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
    if (directory_.empty()) return;
    std::error_code ignored;
    if (fs::create_directories(directory_, ignored)) fs::permissions(directory_, fs::perms::owner_all, ignored);
    try {
        replaceFile(fileOf(key), {checksumOf(key, value), value}, Keeping::Cache);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it costs time only
    }
    *storedSinceTrim_ += value.size() + kBlockBytes;
    if (*storedSinceTrim_ < limit_ / kTrimsPerLimit) return;
    *storedSinceTrim_ = 0;
    trim();
}

void DiskCache::trim() const {
    const fs::file_time_type abandoned = fs::file_time_type::clock::now() - std::chrono::hours(1);
    std::vector<std::tuple<fs::file_time_type, std::size_t, fs::path>> entries;
    std::error_code ignored;  // other processes trim too
    for (fs::directory_iterator file(directory_, ignored), end; file != end; file.increment(ignored)) {
        const std::string name = file->path().filename();
        const fs::file_time_type used = file->last_write_time(ignored);
        if (name.starts_with(kDraftPrefix) && used < abandoned) fs::remove(*file, ignored);
        if (const std::size_t bytes = file->file_size(ignored); !ignored && isEntry(name))
            entries.emplace_back(used, bytes + kBlockBytes, *file);
    }
    std::ranges::sort(entries, std::greater{});
    std::size_t total = limit_ / kTrimsPerLimit;  // room for what is stored until the next time
    for (const auto& [used, bytes, path] : entries) {
        total += bytes;
        if (total > limit_) fs::remove(path, ignored);
    }
}

}  // namespace cv::dnn_cuda::csl
