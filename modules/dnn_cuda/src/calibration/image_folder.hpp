#pragma once

#include <filesystem>
#include <functional>

#include "opencv2/dnn_cuda/interface.hpp"

namespace cv::dnn_cuda {

/// Shows `see` each JPEG, PNG and BMP file in and below the folder, in the order of their paths, and gives their
/// number. Hidden files are left out. Fails if there is none, or on one that can't be read.
std::size_t forEachImage(const std::filesystem::path& folder, const std::function<void(const Frame&)>& see);

}  // namespace cv::dnn_cuda
