// Times setInput + forward of all outputs on a random blob, with nothing but OpenCV's API, and prints JSON:
// time_net MODEL [CONFIG] fp32|fp16 EXTENT...
#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

#include <opencv2/dnn.hpp>
#include <opencv2/dnn_superres.hpp>

namespace {

void run(std::vector<std::string> arguments) {
    constexpr std::size_t kFewestFrames = 10;
    constexpr double kMillisecondsToSpend = 700;
    constexpr std::size_t kPacedFrames = 21;
    constexpr std::chrono::milliseconds kFramePeriod(33);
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
    const auto timeFrame = [&] {
        cv::TickMeter timer;
        timer.start();
        net.setInput(blob);
        net.forward(outputs, names);
        timer.stop();
        return timer.getTimeMilli();
    };

    const double first = timeFrame();
    std::vector<double> times;
    double spent = 0;
    while (times.size() < kFewestFrames || spent < kMillisecondsToSpend) spent += times.emplace_back(timeFrame());
    std::ranges::sort(times);

    // As from a camera: between frames, threads sleep and caches cool.
    std::vector<double> paced(kPacedFrames);
    for (double& time : paced) {
        std::this_thread::sleep_for(kFramePeriod);
        time = timeFrame();
    }
    std::ranges::sort(paced);
    std::cout << cv::format(R"({"host_ms": %.4f, "host_p99_ms": %.4f, "paced_ms": %.4f, "first_forward_ms": %.0f})",
                            times[times.size() / 2], times[times.size() * 99 / 100], paced[kPacedFrames / 2], first)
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
