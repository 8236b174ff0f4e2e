#include "graph/evaluate_frames.hpp"

#include "frame.h"
#include "support/bytes.hpp"

namespace cv::dnn_cuda {

Tensor readFrames(const ReadFrames& reading, const Tensor& records, const Shape& shape) {
    std::vector<kernels::FrameRecord> frames(shape[0]);
    copyBytes(reinterpret_cast<std::byte*>(frames.data()), records.contiguous().bytes());
    const kernels::Pixel border{{reading.border[0], reading.border[1], reading.border[2]}};
    const auto resample = shape[1] == 1 ? kernels::resampleFrame<true> : kernels::resampleFrame<false>;
    std::vector<float> values;
    values.reserve(elementCount(shape));
    for (const kernels::FrameRecord& frame : frames) {
        for (int channel = 0; channel < shape[1]; ++channel) {
            for (int y = 0; y < shape[2]; ++y) {
                for (int x = 0; x < shape[3]; ++x)
                    values.push_back(resample(frame, x, y, border).of[reading.rgb ? 2 - channel : channel]);
            }
        }
    }
    return Tensor::of(DataType::Float, shape, values);
}

}  // namespace cv::dnn_cuda
