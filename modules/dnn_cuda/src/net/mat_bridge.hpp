#pragma once

#include <memory>

#include <opencv2/dnn/dnn.hpp>

#include "graph/model.hpp"

namespace cv::dnn_cuda {

#if CV_VERSION_MAJOR < 5
using dnn::MatShape;
#endif

[[nodiscard]] DataType typeOfDepth(int depth);
/// Fails on a type that this OpenCV's Mats can't have.
[[nodiscard]] int depthOf(DataType type);
[[nodiscard]] MatShape toMatShape(const Shape& shape);

/// A Mat over `data` that keeps `owner` alive as long as it, or any copy of it, lives.
[[nodiscard]] Mat matOwning(std::shared_ptr<void> owner, const Shape& shape, int type, void* data);

/// The `data` of a Mat that matOwning made; null for any other.
[[nodiscard]] void* ownedData(const Mat& mat);

/// As OpenCV gives results. In version 4 they are CV_32F or CV_8S and have two axes or more; in 5 only 16-bit floats
/// are widened. It is a copy only if it must be.
[[nodiscard]] Tensor asInVersion(int major, const Tensor& result);
/// Likewise, for this OpenCV.
[[nodiscard]] Mat toMat(const Tensor& tensor);

/// It shares the Mat's elements if they are continuous. Channels are the last axis.
[[nodiscard]] Tensor viewOf(const Mat& mat);

/// In OpenCV 4, vectors and scalars come as matrices.
[[nodiscard]] Shape withDeclaredRank(const Shape& shape, const TensorInfo& input);

/// Fails on a Mat that has never been given a shape.
void requireBlob(const Mat& mat, std::string_view input);

/// The arguments of Net::setInput.
struct Blob {
    /// Those of a GpuMat are for gpu_mats.hpp.
    enum class Kind : std::uint8_t { Mat, GpuMat, CopyOfGpuMat };

    Mat mat;
    double scale = 1;
    Scalar mean;
    Kind kind = Kind::Mat;
};

/// (blob - mean) * scale, with the rank that the model declares. It may view the blob's own memory.
[[nodiscard]] Tensor toTensor(const Blob& blob, const TensorInfo& input);

}  // namespace cv::dnn_cuda
