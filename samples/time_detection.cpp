// Times a YOLOv8's whole loop, from a 1080p frame to boxes, with nothing but OpenCV's API, and prints JSON:
// time_detection MODEL.onnx
#include <iostream>

#include <opencv2/dnn.hpp>

#include "timing.hpp"

int main(int argc, char** argv) try {
    if (argc != 2) throw std::runtime_error("usage: time_detection MODEL.onnx");
    cv::dnn::Net net = cv::dnn::readNet(argv[1]);
    net.setPreferableBackend(cv::dnn::DNN_BACKEND_CUDA);
    net.setPreferableTarget(cv::dnn::DNN_TARGET_CUDA_FP16);
    const cv::Mat frame = noisyFrame();
    float threshold = 1;
    cv::Mat blob;
    cv::Mat_<float> best;
    std::vector<int> kept;
    const auto detect = [&] {
        cv::dnn::blobFromImage(frame, blob, 1.0 / 255, {640, 640}, {}, true);
        net.setInput(blob);
        const cv::Mat output = net.forward();
        const cv::Mat_<float> fields = output.reshape(1, output.size[1]);
        const cv::Mat byClass = fields.rowRange(4, fields.rows);
        cv::reduce(byClass, best, 0, cv::REDUCE_MAX);
        std::vector<cv::Rect2d> boxes;
        std::vector<float> scores;
        for (int i = 0; i < best.cols; ++i) {
            if (best(i) <= threshold) continue;
            cv::Point label;
            cv::minMaxLoc(byClass.col(i), nullptr, nullptr, nullptr, &label);
            // Classes are moved apart, as NMSBoxesBatched does from OpenCV 4.7 on.
            boxes.emplace_back(fields(0, i) - fields(2, i) / 2 + 1e4 * label.y, fields(1, i) - fields(3, i) / 2,
                               fields(2, i), fields(3, i));
            scores.push_back(best(i));
        }
        cv::dnn::NMSBoxes(boxes, scores, threshold, 0.45F, kept);
    };

    detect();
    cv::sort(best, best, cv::SORT_EVERY_ROW | cv::SORT_DESCENDING);
    threshold = best(kCandidates);
    const double median = percentile(timeBackToBack(detect), 50);
    std::cout << cv::format(R"({"frame_ms": %.4f, "boxes": %zu})", median, kept.size()) << '\n';
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
