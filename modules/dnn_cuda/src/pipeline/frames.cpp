#include "pipeline/frames.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/movement.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

using kernels::FrameRecord;

// Far beyond any video, and where floats still tell fractions of a pixel apart.
constexpr int kLongestSide = 1 << 15;

std::int64_t bytesPerPixel(FrameRecord::Format format) {
    return format == FrameRecord::kBgr || format == FrameRecord::kRgb ? 3 : 1;
}

/// Where one axis of a crop lands.
struct Landing {
    int start, end;
    float step;
};

/// The roundings are those of cv::dnn::blobFromImageWithParams, since a pixel more or less moves all the others.
Landing land(int extent, int room, float factor, Fit fit) {
    if (fit == Fit::Crop) {
        const auto resized = narrow<int>(std::lrint(extent * static_cast<double>(factor)));
        return {-((resized - room) / 2), room, 1 / factor};
    }
    const int resized = fit == Fit::Stretch ? room : std::max(static_cast<int>(static_cast<float>(extent) * factor), 1);
    const int start = (room - resized) / 2;
    return {start, start + resized, static_cast<float>(extent) / static_cast<float>(resized)};
}

void place(FrameRecord& record, Fit fit, const Canvas& canvas) {
    const float across = static_cast<float>(canvas.width) / static_cast<float>(record.width);
    const float down = static_cast<float>(canvas.height) / static_cast<float>(record.height);
    float factor = fit == Fit::Crop ? std::max(across, down) : std::min(across, down);
    // cv::resize only copies where the size stays.
    const auto stays = [&](int extent) { return std::lrint(extent * static_cast<double>(factor)) == extent; };
    if (fit == Fit::Crop && stays(record.width) && stays(record.height)) factor = 1;
    const Landing x = land(record.width, narrow<int>(canvas.width), factor, fit);
    const Landing y = land(record.height, narrow<int>(canvas.height), factor, fit);
    std::tie(record.left, record.right, record.stepX) = std::tie(x.start, x.end, x.step);
    std::tie(record.top, record.bottom, record.stepY) = std::tie(y.start, y.end, y.step);
}

/// The field at `offset` of each record, or the one after it.
Term fieldOf(const Term& records, std::size_t offset, const Term& axis) {
    Shape shape(axis.rank(), 1);
    shape.front() = records.extent(0);
    shape.back() = kRecordWords;
    return takeAlong(reshape(records, shape), {axis.rank() - 1}, {axis + offset / sizeof(std::int32_t)});
}

}  // namespace

FrameRecord recordOf(const Frame& frame, Fit fit, const Canvas& canvas) {
    if (frame.data == nullptr) fail("it has no pixels");
    if (std::min(frame.width, frame.height) < 1 || std::max(frame.width, frame.height) > kLongestSide)
        fail("it is {} x {}, but sides must be from 1 to {}", frame.width, frame.height, kLongestSide);
    const auto [x, y, width, height] = frame.crop.value_or(Region{0, 0, frame.width, frame.height});
    if (std::min(x, y) < 0 || std::min(width, height) < 1 || width > frame.width - x || height > frame.height - y)
        fail("its crop of {} x {} at ({}, {}) is not within {} x {}", width, height, x, y, frame.width, frame.height);
    const auto format = static_cast<FrameRecord::Format>(frame.format);
    if (format == FrameRecord::kNv12 && (frame.width % 2 != 0 || frame.height % 2 != 0))
        fail("it is {} x {}, but NV12 has even sides", frame.width, frame.height);
    const std::int64_t rowBytes = frame.width * bytesPerPixel(format);
    const std::int64_t pitch = frame.pitch == 0 ? rowBytes : narrow<int>(frame.pitch);
    if (pitch < rowBytes) fail("its pitch is {}, but a row has {} bytes", pitch, rowBytes);

    const auto* const pixels = static_cast<const unsigned char*>(frame.data);
    FrameRecord record{
        pixels + y * pitch + x * bytesPerPixel(format), nullptr, narrow<int>(pitch), format, width, height, x, y};
    if (format == FrameRecord::kNv12) {
        const auto* const chroma =
            frame.chroma != nullptr ? static_cast<const unsigned char*>(frame.chroma) : pixels + frame.height * pitch;
        record.chroma = chroma + y / 2 * pitch + (x & ~1);
    }
    place(record, fit, canvas);
    return record;
}

std::array<std::span<const unsigned char>, 2> planesOf(const FrameRecord& record) {
    const auto bytes = [&](std::int64_t rows, std::int64_t rowBytes) {
        return narrow<std::size_t>((rows - 1) * record.pitch + rowBytes);
    };
    const std::span pixels(record.pixels, bytes(record.height, record.width * bytesPerPixel(record.format)));
    if (record.chroma == nullptr) return {pixels, {}};
    return {pixels, std::span(record.chroma, bytes(ceilDiv(record.originY % 2 + record.height, 2),
                                                   roundUp(record.originX % 2 + record.width, 2)))};
}

Term readFrames(const Term& records, const Preprocessing& preprocessing, const Canvas& canvas) {
    ReadFrames reading{preprocessing.swapRB && canvas.channels == 3};
    std::ranges::transform(preprocessing.border, reading.border.begin(),
                           [](double level) { return static_cast<float>(std::clamp(std::rint(level), 0.0, 255.0)); });
    return records.builder().add(reading, {records}, DataType::Float,
                                 {records.extent(0), canvas.channels, canvas.height, canvas.width});
}

Term lengthInFrame(const Term& length, const Term& records, const Term& axis) {
    return length * bitCast(fieldOf(records, offsetof(FrameRecord, stepX), axis), DataType::Float);
}

Term positionInFrame(const Term& position, const Term& records, const Term& axis) {
    const auto field = [&](std::size_t offset) { return cast(fieldOf(records, offset, axis), DataType::Float); };
    return lengthInFrame(position - field(offsetof(FrameRecord, left)), records, axis) +
           field(offsetof(FrameRecord, originX));
}

}  // namespace cv::dnn_cuda
