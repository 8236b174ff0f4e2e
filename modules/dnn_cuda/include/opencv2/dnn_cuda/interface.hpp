// What an Engine takes and gives in place of its model's own inputs and outputs. All of it runs in the plan's graph.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "opencv2/dnn_cuda/types.hpp"

namespace cv::dnn_cuda {

/// Where the channels are among a tensor's axes: right after the batch, or at the end.
enum class Channels : std::uint8_t { First, Last };

/// (value - mean) * scale. Each has one number, or one for each channel.
struct Normalization {
    std::vector<double> scale{1};
    std::vector<double> mean{0};

    bool operator==(const Normalization&) const = default;
};

/// How a binding differs from the model's tensor. Floats become integers by rounding and saturation.
struct Format {
    std::optional<DataType> type{};
    std::optional<Channels> channels{};
    Normalization normalization{};  ///< on the way in or out
};

/// Eight bits to a sample. NV12 is read as cv::COLOR_YUV2BGR_NV12 does.
enum class PixelFormat : std::uint8_t { Bgr, Rgb, Grey, Nv12 };

struct Region {
    int x = 0, y = 0, width = 0, height = 0;
};

/// A picture of any size in device, pinned or pageable memory.
struct Frame {
    const void* data = nullptr;
    int width = 0;
    int height = 0;
    std::size_t pitch = 0;  ///< the bytes from row to row; zero if there are no gaps
    PixelFormat format = PixelFormat::Bgr;
    const void* chroma = nullptr;  ///< NV12's second plane, with the same pitch; null if it follows the first
    std::optional<Region> crop{};  ///< the part that the model sees
};

enum class Fit : std::uint8_t {
    Stretch,
    Crop,       ///< keeps the proportions, and the centre
    Letterbox,  ///< keeps the proportions, and fills the rest with the border
};

/// Makes an input from a batch of Frames, as cv::dnn::blobFromImages does from their BGR or grey form.
/// The input's size is that of its profile, and it has 1 or 3 channels.
struct Preprocessing {
    std::string input{};  ///< empty for the first
    Fit fit = Fit::Stretch;
    bool swapRB = false;             ///< the model takes RGB
    Normalization normalization{};   ///< in the model's order of channels
    std::array<double, 3> border{};  ///< BGR, before the normalisation
};

/// How a detector lists its boxes. Each has a centre and a size.
enum class BoxLayout : std::uint8_t {
    Yolov8,   ///< (batch, 4 + classes, boxes), in pixels; also YOLO11's
    Yolov5,   ///< (batch, boxes, 5 + classes), in pixels; a score is the objectness times the class's
    Darknet,  ///< OpenCV's Region layer: as that, but in parts of the input, and multiplied already
};

/// Gives each box its best class, and keeps those that cv::dnn::NMSBoxesBatched keeps. The outputs that it reads make
/// way for two: "boxes", floats (batch, maxBoxes, 6), best first and then zeros; and "counts", int32 (batch).
struct BoxDecoding {
    BoxLayout layout = BoxLayout::Yolov8;
    float scoreThreshold = 0.25F;
    float nmsThreshold = 0.45F;
    int topK = 0;  ///< the most candidates; zero for all
    int maxBoxes = 300;
    int classes = 0;                     ///< zero if no other fields follow theirs
    std::vector<std::string> outputs{};  ///< empty for all
};

/// A row of "boxes". With Preprocessing it is in the pixels of the whole frame, and else in those of the input.
struct Box {
    float x, y, width, height;
    float score;
    float classId;
};

struct Interface {
    Channels modelChannels = Channels::First;
    std::vector<std::string> outputs{};       ///< tensors or layers; empty for the model's own
    std::map<std::string, Format> formats{};  ///< by name, or "" for the first input
    std::optional<Preprocessing> frames{};
    std::optional<BoxDecoding> boxes{};
};

}  // namespace cv::dnn_cuda
