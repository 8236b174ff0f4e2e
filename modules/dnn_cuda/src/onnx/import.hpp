#pragma once

#include <filesystem>
#include <string_view>

#include "graph/model.hpp"

namespace cv::dnn_cuda::onnx {

/// The model keeps a snapshot of what it was read from. Local functions are inlined; operators are not checked.
[[nodiscard]] Model importFile(const std::filesystem::path& path);
[[nodiscard]] Model importBytes(std::string_view bytes);

}  // namespace cv::dnn_cuda::onnx
