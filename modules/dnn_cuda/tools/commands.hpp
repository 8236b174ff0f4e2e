#pragma once

#include <string>
#include <vector>

namespace cv::dnn_cuda::tool {

struct Request {
    std::string model;
    std::string target = "fp32";
    std::vector<std::string> inputs;  ///< NAME=FILE.npy
    std::vector<std::string> shapes;  ///< NAME=1x3x224x224
    std::string output;
    bool json = false;
    bool profile = false;
};

void run(const Request& request);
void bench(const Request& request);
void inspect(const Request& request);

/// Prints docs/operators.md.
void listOperators();

}  // namespace cv::dnn_cuda::tool
