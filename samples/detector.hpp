// What the two detection samples share.
#pragma once

#include <opencv2/dnn_cuda.hpp>
#include <opencv2/imgproc.hpp>

namespace dc = cv::dnn_cuda;

inline constexpr int kMaxBoxes = 100;

/// A YOLOv8 or YOLO11 in ONNX, or Darknet's weights with their .cfg beside them, for pictures of this side.
inline dc::Engine buildDetector(const std::filesystem::path& model, int side) {
    const bool isDarknet = model.extension() == ".weights";
    const dc::Options options{.precision = dc::Precision::Fp16,
                              .shapes = {{"", dc::ShapeRange::only({1, 3, side, side})}}};
    const dc::Interface interface{
        .frames =
            dc::Preprocessing{
                .fit = dc::Fit::Letterbox, .swapRB = true, .normalization = {{1.0 / 255}}, .border = {114, 114, 114}},
        .boxes = dc::BoxDecoding{.layout = isDarknet ? dc::BoxLayout::Darknet : dc::BoxLayout::Yolov8,
                                 .scoreThreshold = 0.4F,
                                 .maxBoxes = kMaxBoxes}};
    if (!isDarknet) return dc::Engine::fromFile(model, options, interface);
    cv::dnn::Net net = cv::dnn::readNet(model, std::filesystem::path(model).replace_extension(".cfg"));
    return dc::makeEngine(net, options, interface);
}

inline void draw(cv::Mat& image, std::span<const dc::Box> boxes) {
    for (const dc::Box& box : boxes) {
        cv::rectangle(image, dc::rectOf(box), {0, 255, 0}, 2);
        cv::putText(image, cv::format("%.0f: %.2f", box.classId, box.score), cv::Point2f(box.x + 4, box.y + 18),
                    cv::FONT_HERSHEY_SIMPLEX, 0.6, {0, 255, 0}, 2);
    }
}
