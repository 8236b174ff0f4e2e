#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "graph/tensor.hpp"
#include "onnx/message.hpp"
#include "support/snapshot.hpp"

namespace cv::dnn_cuda::onnx {

/// Turns TensorProtos into Tensors, which share the bytes of the file wherever they can.
class TensorReader {
public:
    /// External data is looked for in `folder` and below, and nowhere else.
    TensorReader(Snapshot file, std::optional<std::filesystem::path> folder)
        : file_(std::move(file)), folder_(std::move(folder)) {}

    [[nodiscard]] Tensor read(const Message& proto);
    [[nodiscard]] Tensor readSparse(const Message& proto);

private:
    [[nodiscard]] Tensor readExternal(const Message& proto, DataType type, const Shape& shape);
    const Snapshot& externalFile(const std::filesystem::path& location);

    Snapshot file_;
    std::optional<std::filesystem::path> folder_;
    std::map<std::filesystem::path, Snapshot> externalFiles_;
};

}  // namespace cv::dnn_cuda::onnx
