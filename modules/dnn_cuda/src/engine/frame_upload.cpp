#include "engine/frame_upload.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace cv::dnn_cuda {

using kernels::FrameRecord;

FrameUpload::FrameUpload(const std::vector<Frame>& frames, Fit fit, const Canvas& canvas, const Queue& queue) {
    for (std::size_t i = 0; i < frames.size(); ++i) {
        withContext([&] { return fmt::format("frame {}", i); },
                    [&] {
                        const auto [pixels, chroma] = planesOf(records_.emplace_back(recordOf(frames[i], fit, canvas)));
                        planes_.push_back({pixels, queue.locate(pixels.data()), i, &FrameRecord::pixels});
                        if (!chroma.empty())
                            planes_.push_back({chroma, queue.locate(chroma.data()), i, &FrameRecord::chroma});
                    });
    }
}

bool FrameUpload::has(Residence residence) const {
    return std::ranges::contains(planes_, residence, &Plane::residence);
}

Tensor FrameUpload::send(Queue& queue, int input) && {
    std::erase_if(planes_, [](const Plane& plane) { return plane.residence == Residence::Device; });
    std::ranges::sort(planes_, {}, [](const Plane& plane) { return plane.bytes.data(); });
    int copies = 0;
    for (auto first = planes_.begin(); first != planes_.end();) {
        const unsigned char* const start = first->bytes.data();
        const unsigned char* end = start + first->bytes.size();
        auto next = first + 1;
        for (; next != planes_.end() && std::less()(next->bytes.data(), end); ++next)
            end = std::max(end, next->bytes.data() + next->bytes.size());
        const Tensor copy =
            queue.toDevice(--copies, Tensor::borrow(DataType::UInt8, {end - start}, start, first->residence), 0);
        for (; first != next; ++first)
            records_[first->record].*first->field =
                reinterpret_cast<const unsigned char*>(copy.bytes().data()) + (first->bytes.data() - start);
    }
    return queue.store(input, Tensor::borrow(DataType::Int32, {std::ssize(records_), kRecordWords}, records_.data()));
}

}  // namespace cv::dnn_cuda
