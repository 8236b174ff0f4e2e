// Blurs all but the person, with a model whose one output is a mask from 0 to 1, such as MediaPipe's for selfies:
// engine_segment MODEL SIDE PHOTOGRAPH RESULT
#include <iostream>

#include <opencv2/dnn_cuda.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace dc = cv::dnn_cuda;

int main(int argc, char** argv) try {
    if (argc != 5) throw std::runtime_error("usage: engine_segment MODEL SIDE PHOTOGRAPH RESULT");
    const int side = std::stoi(argv[2]);
    const cv::Mat image = cv::imread(argv[3]);
    cv::dnn::Net net = cv::dnn::readNet(argv[1]);
    const std::string output = net.getUnconnectedOutLayersNames().at(0);
    const dc::Engine engine = dc::makeEngine(
        net, {.precision = dc::Precision::Fp16, .shapes = {{"", dc::ShapeRange::only({1, 3, side, side})}}},
        {.formats = {{output, {.type = dc::DataType::UInt8, .normalization = {{255}}}}},
         .frames = dc::Preprocessing{.swapRB = true, .normalization = {{1.0 / 255}}}});

    cv::Mat mask(side, side, CV_8U);
    dc::Context(engine).run({{"", {dc::frameOf(image)}}, dc::bindingOf(output, mask)});

    cv::resize(mask, mask, image.size());
    cv::Mat result;
    cv::blur(image, result, {31, 31});
    image.copyTo(result, mask > 127);
    std::cout << cv::format("%.0f%% is person\n", cv::mean(mask)[0] / 2.55);
    if (!cv::imwrite(argv[4], result)) throw std::runtime_error(cv::format("can't write %s", argv[4]));
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
