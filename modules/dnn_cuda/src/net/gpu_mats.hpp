#pragma once

#include <opencv2/core/cuda.hpp>

#include "net/mat_bridge.hpp"
#include "runtime/session.hpp"

// A stock OpenCV can wrap device memory in a GpuMat, but do nothing else with it. A GpuMat has two axes and channels,
// so it holds a tensor either as one picture, or row after row.
namespace cv::dnn_cuda {

/// A header over its device memory, which only the functions here may read.
[[nodiscard]] Mat headerOf(const cuda::GpuMat& mat);
/// Of such a header, or of any other Mat.
[[nodiscard]] Mat hostCopyOf(const Blob& blob);

/// These take a blob that is or was a GpuMat.
void passGpuBlob(Session& session, TensorId input, const Blob& blob);
/// On the host, as the Mat that it stands for.
[[nodiscard]] Blob asPlainBlob(const Blob& blob, const TensorInfo& input);

/// Whether `forward` is to write into GpuMats.
[[nodiscard]] bool isOnGpu(OutputArrayOfArrays destination);
/// The results may lie anywhere.
void writeToGpuMats(OutputArrayOfArrays destination, const std::vector<Tensor>& results, Session& session);

}  // namespace cv::dnn_cuda
