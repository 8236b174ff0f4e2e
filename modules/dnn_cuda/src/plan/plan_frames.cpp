#include "plan/families.hpp"
#include "plan/kernel_writer.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

Recipe planReadFrames(const Step& step) {
    constexpr int kThreads = 256;
    const ReadFrames& reading = *step.as<ReadFrames>();
    const Walk walk{spaceOf(step)};
    const std::int64_t channels = step.expression.shape[1];
    const std::int64_t pixels = walk.space.count() / channels;
    Arguments arguments;
    arguments.pointer(step.inputs[0].buffer);
    for (const float level : reading.border) arguments.literal(level);
    return KernelWriter("read_frames.cuh", "readFrames", kThreads)
        .constant("kChannels", channels)
        .flag("kRgb", reading.rgb)
        .finish(step, walk, arguments.integer(pixels), ceilDiv(pixels, kThreads));
}

}  // namespace cv::dnn_cuda
