// Engine and Context with OpenCV's types, and the options of a Net. Every failure here is a cv::dnn_cuda::Error.
#pragma once

#include <opencv2/core/cuda.hpp>
#include <opencv2/dnn.hpp>

#include "opencv2/dnn_cuda/calibrator.hpp"
#include "opencv2/dnn_cuda/context.hpp"
#include "opencv2/dnn_cuda/csl.hpp"

namespace cv::dnn_cuda {

/// The Net as it is now. An input with no profile has the shape that was set, or else the declared one.
[[nodiscard]] Engine makeEngine(dnn::Net& net, const Options& options = {}, const Interface& interface = {});

/// Also chooses DNN_BACKEND_CUDA, and the target of the precision. The next forward plans anew.
void setOptions(dnn::Net& net, const Options& options);

/// Of the last forward. Fails if there was none.
[[nodiscard]] Report report(const dnn::Net& net);

/// A continuous Mat, with its channels as the last axis if it has several. An output's must be allocated.
[[nodiscard]] Binding bindingOf(std::string name, const Mat& mat);

/// A Mat or GpuMat of CV_8UC3, or of CV_8UC1 for grey and NV12. The format is by default BGR or grey.
/// The frame does not keep it alive.
[[nodiscard]] Frame frameOf(InputArray image, std::optional<PixelFormat> format = std::nullopt);

[[nodiscard]] inline Rect2f rectOf(const Box& box) { return {box.x, box.y, box.width, box.height}; }

}  // namespace cv::dnn_cuda
