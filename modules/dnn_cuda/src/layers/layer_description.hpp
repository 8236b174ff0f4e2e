#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "graph/constant.hpp"

namespace cv::dnn_cuda {

/// One of OpenCV's own layers, as data.
struct LayerDescription {
    using Parameter = std::variant<std::vector<double>, std::vector<std::string>>;

    std::string type;
    std::map<std::string, Parameter, std::less<>> parameters;
    std::vector<Constant> blobs;
};

}  // namespace cv::dnn_cuda
