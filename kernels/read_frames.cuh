#pragma once

#include "body.cuh"
#include "frame.h"

namespace cv::dnn_cuda::kernels {

/// The space is (frames, channels, rows, columns).
template <class Config>
struct ReadFramesArguments {
    const FrameRecord* frames;
    Literal<float> border[3];
    Int64 count;  ///< of pixels
};

/// One thread for each pixel.
template <class Config, class Body>
__device__ void readFrames(const ReadFramesArguments<Config>& arguments, const Body& body) {
    Index frame = static_cast<Index>(blockIdx.x) * Config::kThreads + static_cast<Index>(threadIdx.x);
    awaitPrevious();
    if (frame >= arguments.count) return;
    const Index x = body.space.extents[3].divide(frame);
    const Index y = body.space.extents[2].divide(frame);
    const FrameRecord record = arguments.frames[frame];
    const Pixel border{{arguments.border[0].value, arguments.border[1].value, arguments.border[2].value}};
    const Pixel pixel = resampleFrame<Config::kChannels == 1>(record, static_cast<int>(x), static_cast<int>(y), border);
#pragma unroll
    for (int channel = 0; channel < Config::kChannels; ++channel)
        finish(body, {frame, channel, y, x}, Vec<float, 1>{pixel.of[Config::kRgb ? 2 - channel : channel]});
}

}  // namespace cv::dnn_cuda::kernels
