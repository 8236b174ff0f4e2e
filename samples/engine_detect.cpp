// Draws the objects in a photograph: engine_detect MODEL SIDE PHOTOGRAPH RESULT
#include <iostream>

#include <opencv2/imgcodecs.hpp>

#include "detector.hpp"

int main(int argc, char** argv) try {
    if (argc != 5) throw std::runtime_error("usage: engine_detect MODEL SIDE PHOTOGRAPH RESULT");
    cv::Mat image = cv::imread(argv[3]);
    dc::Context context(buildDetector(argv[1], std::stoi(argv[2])));

    std::array<dc::Box, kMaxBoxes> boxes{};
    std::array<std::int32_t, 1> count{};
    context.run({{"", {dc::frameOf(image)}}, {"boxes", boxes}, {"counts", count}});

    std::cout << count[0] << " objects\n";
    draw(image, std::span(boxes).first(count[0]));
    if (!cv::imwrite(argv[4], image)) throw std::runtime_error(cv::format("can't write %s", argv[4]));
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
