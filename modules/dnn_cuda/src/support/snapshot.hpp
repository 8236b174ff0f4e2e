#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

#include "support/limits.hpp"

namespace cv::dnn_cuda {

/// Bytes as they were at one moment, whatever happens to their source later. They lie in a mapped, nameless
/// temporary file, so they take no memory until they are read. Copies share them.
class Snapshot {
public:
    explicit Snapshot(std::string_view bytes);
    static Snapshot ofFile(const std::filesystem::path& path, const limits::Limit& size = limits::kFileBytes);

    [[nodiscard]] std::string_view bytes() const noexcept {
        return {reinterpret_cast<const char*>(data_.get()), size_};
    }

    /// A pointer to a part of `bytes()` that keeps the snapshot alive.
    [[nodiscard]] std::shared_ptr<std::byte> share(std::string_view part) const {
        return {data_, data_.get() + (part.data() - bytes().data())};
    }

private:
    Snapshot(std::shared_ptr<std::byte> data, std::size_t size) : data_(std::move(data)), size_(size) {}

    std::shared_ptr<std::byte> data_;
    std::size_t size_;
};

}  // namespace cv::dnn_cuda
