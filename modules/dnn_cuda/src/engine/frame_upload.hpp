#pragma once

#include "pipeline/frames.hpp"
#include "runtime/backend.hpp"

namespace cv::dnn_cuda {

/// The frames of one run on their way to the device. Those on the host are copied as far as their crops reach, and
/// what several crops share is copied once.
class FrameUpload {
public:
    /// Fails on a frame that makes no sense, and copies nothing yet.
    FrameUpload(const std::vector<Frame>& frames, Fit fit, const Canvas& canvas, const Queue& queue);

    [[nodiscard]] bool has(Residence residence) const;

    /// Gives the table of records. It takes the queue's inputs from -1 downward for the pixels.
    [[nodiscard]] Tensor send(Queue& queue, int input) &&;

private:
    struct Plane {
        std::span<const unsigned char> bytes;
        Residence residence;
        std::size_t record;
        const unsigned char* kernels::FrameRecord::* field;
    };

    std::vector<kernels::FrameRecord> records_;
    std::vector<Plane> planes_;
};

}  // namespace cv::dnn_cuda
