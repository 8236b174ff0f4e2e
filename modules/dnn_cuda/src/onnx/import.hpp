#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "graph/model.hpp"
#include "support/snapshot.hpp"

namespace cv::dnn_cuda::onnx {

/// The bytes of a model, as they were when it was opened.
struct Source {
    Snapshot content;
    std::string name;                             ///< for messages
    std::optional<std::filesystem::path> folder;  ///< of its external data

    [[nodiscard]] static Source ofFile(const std::filesystem::path& path);
    [[nodiscard]] static Source ofBytes(std::string_view bytes);

    /// Whether weights of the main graph lie in other files. False if it is no model.
    [[nodiscard]] bool hasExternalData() const;
};

/// Local functions are inlined; operators are not checked.
[[nodiscard]] Model importModel(const Source& source);

[[nodiscard]] inline Model importFile(const std::filesystem::path& path) { return importModel(Source::ofFile(path)); }
[[nodiscard]] inline Model importBytes(std::string_view bytes) { return importModel(Source::ofBytes(bytes)); }

}  // namespace cv::dnn_cuda::onnx
