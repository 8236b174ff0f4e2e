// Names what is in a photograph, with nothing but OpenCV's API: classify MODEL.onnx LABELS.txt PHOTOGRAPH
#include <fstream>
#include <iostream>

#include <opencv2/dnn.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace {

std::vector<std::string> readLines(const std::string& path) {
    std::ifstream file(path);
    std::vector<std::string> lines;
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    if (lines.empty()) throw std::runtime_error("can't read labels from " + path);
    return lines;
}

/// The central square, with the channel statistics of ImageNet taken out.
cv::Mat prepare(const std::string& path) {
    cv::Mat image = cv::imread(path);
    if (image.empty()) throw std::runtime_error("can't read a picture from " + path);
    cv::cvtColor(image, image, cv::COLOR_BGR2RGB);
    image.convertTo(image, CV_32F, 1.0 / 255);
    cv::divide(image - cv::Scalar(0.485, 0.456, 0.406), cv::Scalar(0.229, 0.224, 0.225), image);
    return cv::dnn::blobFromImage(image, 1, {224, 224}, {}, false, true);
}

cv::Mat classify(cv::dnn::Net& net, const cv::Mat& blob, const std::vector<std::string>& labels, const char* where) {
    net.setInput(blob);
    net.forward();  // the first one plans
    cv::TickMeter timer;
    timer.start();
    net.setInput(blob);
    cv::Mat logits = net.forward().clone();
    timer.stop();

    cv::Point best;
    cv::minMaxLoc(logits, nullptr, nullptr, nullptr, &best);
    std::cout << cv::format("%-10s %-30s %7.2f ms", where, labels.at(best.x).c_str(), timer.getTimeMilli());
    return logits;
}

void run(const std::string& model, const std::string& labelFile, const std::string& photograph) {
    const std::vector<std::string> labels = readLines(labelFile);
    const cv::Mat blob = prepare(photograph);
    cv::dnn::Net net = cv::dnn::readNet(model);
    const cv::Mat expected = classify(net, blob, labels, "CPU");
    std::cout << '\n';

    const std::vector<cv::dnn::Target> targets = cv::dnn::getAvailableTargets(cv::dnn::DNN_BACKEND_CUDA);
    if (targets.empty()) std::cout << "There is no usable GPU here, so that is the only answer.\n";
    net.setPreferableBackend(cv::dnn::DNN_BACKEND_CUDA);
    for (const cv::dnn::Target target : targets) {
        net.setPreferableTarget(target);
        const cv::Mat logits = classify(net, blob, labels, target == cv::dnn::DNN_TARGET_CUDA ? "CUDA" : "CUDA FP16");
        std::cout << cv::format("   %.1e from the CPU\n", cv::norm(logits, expected, cv::NORM_L2 | cv::NORM_RELATIVE));
    }
}

}  // namespace

int main(int argc, char** argv) {
    try {
        if (argc != 4) throw std::runtime_error("usage: classify MODEL.onnx LABELS.txt PHOTOGRAPH");
        run(argv[1], argv[2], argv[3]);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
