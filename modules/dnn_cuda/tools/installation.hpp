#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace cv::dnn_cuda::tool {

/// The libopencv_dnn_cuda.so that came with this tool. The Python package has none.
[[nodiscard]] std::optional<std::filesystem::path> findAdapter();

/// The shared libraries that a file needs, by their names, with no path where the loader finds none.
/// There are none for a script or a static program.
using Libraries = std::map<std::string, std::filesystem::path>;
[[nodiscard]] Libraries librariesOf(const std::filesystem::path& file);

/// As in "4.6", if OpenCV is among them.
[[nodiscard]] std::optional<std::string> openCvVersionOf(const Libraries& libraries);

}  // namespace cv::dnn_cuda::tool
