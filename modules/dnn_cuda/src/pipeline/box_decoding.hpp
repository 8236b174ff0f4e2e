#pragma once

#include "graph/algebra.hpp"
#include "opencv2/dnn_cuda/interface.hpp"

namespace cv::dnn_cuda {

struct DetectorOutputs {
    Terms lists;
    Shape inputSize;              ///< width and height; needed only for boxes in parts of it
    std::optional<Term> records;  ///< of the frames, if the input was made from some
};

/// "boxes" and "counts".
[[nodiscard]] Terms decodeBoxes(const DetectorOutputs& detector, const BoxDecoding& decoding);

}  // namespace cv::dnn_cuda
