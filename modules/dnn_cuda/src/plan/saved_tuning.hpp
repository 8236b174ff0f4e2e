#pragma once

#include <string>
#include <vector>

#include "graph/layout.hpp"
#include "support/digest.hpp"

namespace cv::dnn_cuda {

/// What tuning and compiling have produced, for an engine file. It holds for one kind of GPU and one release.
struct SavedTuning {
    struct Choice {
        Digest kind;
        std::int64_t size = 0;
        std::string family;
        Ints parameters;
    };
    struct Image {
        std::string code;
        std::vector<std::string> kernels;
    };

    std::string machine;
    std::vector<Choice> choices;
    std::vector<Image> images;
};

}  // namespace cv::dnn_cuda
