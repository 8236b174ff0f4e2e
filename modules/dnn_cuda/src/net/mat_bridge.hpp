#pragma once

#include <memory>

#include <opencv2/core.hpp>

#include "graph/model.hpp"

namespace cv::dnn_cuda {

/// A Mat over `data` that keeps `owner` alive as long as it, or any copy of it, lives.
[[nodiscard]] Mat matOwning(std::shared_ptr<void> owner, const std::vector<int>& sizes, int type, void* data);

/// The `data` of a Mat that matOwning made; null for any other.
[[nodiscard]] void* ownedData(const Mat& mat);

/// As OpenCV 4 gives results: CV_32F, with at least two axes. A float tensor is not copied.
[[nodiscard]] Mat toMat(const Tensor& tensor);

/// The arguments of Net::setInput.
struct Blob {
    Mat mat;
    double scale = 1;
    Scalar mean;
};

/// (blob - mean) * scale, with the rank that the model declares. It may view the blob's own memory.
[[nodiscard]] Tensor toTensor(const Blob& blob, const TensorInfo& input);

}  // namespace cv::dnn_cuda
