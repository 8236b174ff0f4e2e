// Times setInput + forward of all outputs on a random blob, with nothing but OpenCV's API, and prints JSON:
// time_net MODEL [CONFIG] fp32|fp16 EXTENT...
#include <algorithm>
#include <iostream>

#include <opencv2/dnn.hpp>
#include <opencv2/dnn_superres.hpp>

#include "timing.hpp"

namespace {

void run(std::vector<std::string> arguments) {
    if (arguments.size() < 4) throw std::runtime_error("usage: time_net MODEL [CONFIG] fp32|fp16 EXTENT...");
    std::string config;
    if (arguments[1] != "fp32" && arguments[1] != "fp16") {
        config = arguments[1];
        arguments.erase(arguments.begin() + 1);
    }
    std::vector<int> shape;
    std::transform(arguments.begin() + 2, arguments.end(), std::back_inserter(shape),
                   [](const std::string& text) { return std::stoi(text); });
    cv::Mat blob(shape, CV_32F);
    cv::randu(blob, 0, 1);

    // This registers the layer that its TensorFlow models need.
    if (arguments[0].ends_with(".pb")) cv::dnn_superres::DnnSuperResImpl::create();
    cv::dnn::Net net = cv::dnn::readNet(arguments[0], config);
    net.setPreferableBackend(cv::dnn::DNN_BACKEND_CUDA);
    net.setPreferableTarget(arguments[1] == "fp16" ? cv::dnn::DNN_TARGET_CUDA_FP16 : cv::dnn::DNN_TARGET_CUDA);
    const std::vector<std::string> names = net.getUnconnectedOutLayersNames();
    std::vector<cv::Mat> outputs;
    const auto frame = [&] {
        net.setInput(blob);
        net.forward(outputs, names);
    };

    const double first = millisecondsOf(frame);
    const std::vector<double> times = timeBackToBack(frame);
    std::cout << cv::format(R"({"host_ms": %.4f, "host_p99_ms": %.4f, "paced_ms": %.4f, "first_forward_ms": %.0f})",
                            percentile(times, 50), percentile(times, 99), percentile(timePaced(frame), 50), first)
              << '\n';
}

}  // namespace

int main(int argc, char** argv) {
    try {
        run({argv + 1, argv + argc});
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
