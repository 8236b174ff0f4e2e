#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cv::dnn_cuda::tool {

struct Request {
    std::string model;
    std::string target;  ///< empty for an engine's own, or else fp32
    std::string tuning;
    std::string calibration;
    std::vector<std::string> inputs;  ///< NAME=FILE.npy
    std::vector<std::string> shapes;  ///< NAME=1x3x224x224, or NAME=MIN:OPT:MAX[:STEP]
    std::string output;
    std::vector<std::string> command;  ///< a program and its arguments
    std::optional<double> tolerance;
    bool json = false;
    bool profile = false;

    /// What calibrate reads, and how it makes a blob of it.
    struct Images {
        std::string folder;
        std::string method = "entropy";
        std::string fit = "stretch";
        std::string scale = "1";
        std::string mean = "0";
        bool swapRB = false;
        bool channelsLast = false;
    };
    Images images;
};

void run(const Request& request);
void bench(const Request& request);
void build(const Request& request);
void inspect(const Request& request);
void calibrate(const Request& request);
void check(const Request& request);
void exec(const Request& request);
void doctor();

/// Prints docs/operators.md.
void listOperators();

}  // namespace cv::dnn_cuda::tool
