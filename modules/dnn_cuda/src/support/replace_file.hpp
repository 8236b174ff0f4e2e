#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace cv::dnn_cuda {

enum class Keeping : std::uint8_t {
    Cache,     ///< only its owner may read it, and a crash of the machine may lose it
    Document,  ///< it has the usual permissions, and is on the disk before it takes the old one's place
};

/// How the name of a file starts while it is written. A process that is killed leaves it behind.
inline constexpr std::string_view kDraftPrefix = ".draft-";

/// Writes the parts beside the file and renames that, so a reader sees all of the old or all of the new.
void replaceFile(const std::filesystem::path& path, const std::vector<std::string_view>& parts, Keeping keeping);

}  // namespace cv::dnn_cuda
