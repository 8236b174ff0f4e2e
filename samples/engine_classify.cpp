// Names the whole of a photograph and its four quarters in one batch, and writes the names into it:
// engine_classify MODEL.onnx LABELS.txt PHOTOGRAPH RESULT
#include <fstream>
#include <iostream>

#include <opencv2/dnn_cuda.hpp>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

namespace dc = cv::dnn_cuda;

int main(int argc, char** argv) try {
    if (argc != 5) throw std::runtime_error("usage: engine_classify MODEL.onnx LABELS.txt PHOTOGRAPH RESULT");
    std::vector<std::string> labels;
    std::ifstream file(argv[2]);
    for (std::string line; std::getline(file, line);) labels.push_back(line.substr(0, line.find(',')));
    if (labels.empty()) throw std::runtime_error(cv::format("can't read labels from %s", argv[2]));
    cv::Mat image = cv::imread(argv[3]);

    std::vector frames(5, dc::frameOf(image));
    const cv::Size half = image.size() / 2;
    for (int i = 0; i < 4; ++i) frames[1 + i].crop = {i % 2 * half.width, i / 2 * half.height, half.width, half.height};

    const dc::Normalization imageNet{.scale = {1 / 58.395, 1 / 57.12, 1 / 57.375}, .mean = {123.675, 116.28, 103.53}};
    const dc::Engine engine = dc::Engine::fromFile(
        argv[1], {.precision = dc::Precision::Fp16, .shapes = {{"", dc::ShapeRange::only({5, 3, 224, 224})}}},
        {.frames = dc::Preprocessing{.fit = dc::Fit::Crop, .swapRB = true, .normalization = imageNet}});
    const dc::BindingInfo& output = engine.bindings().back();
    const cv::Mat logits(5, static_cast<int>(output.shape.back()), CV_32F);
    dc::Context(engine).run({{"", frames}, dc::bindingOf(output.name, logits)});

    for (int i = 0; i < logits.rows; ++i) {
        cv::Point best;
        cv::minMaxLoc(logits.row(i), nullptr, nullptr, nullptr, &best);
        std::cout << labels.at(best.x) << '\n';
        const dc::Region place = frames[i].crop.value_or(dc::Region{half.width / 2, half.height - 30});
        cv::putText(image, labels[best.x], {place.x + 8, place.y + 20}, cv::FONT_HERSHEY_SIMPLEX, i == 0 ? 0.9 : 0.5,
                    {0, 255, 255}, 2);
    }
    if (!cv::imwrite(argv[4], image)) throw std::runtime_error(cv::format("can't write %s", argv[4]));
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
