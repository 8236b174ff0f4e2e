#pragma once

#include <string>

#include "opencv2/dnn_cuda/options.hpp"

namespace cv::dnn_cuda {

struct KernelInfo {
    std::string node;  ///< one of the model's nodes that it computes
    std::string kernel;
};

/// Where and how a model runs.
struct Report {
    int device = -1;  ///< negative if it is no GPU
    std::string deviceName;
    Precision precision = Precision::Fp32;
    std::vector<KernelInfo> kernels;    ///< in their order
    std::vector<std::string> cpuNodes;  ///< those that run on the CPU
    std::size_t weightBytes = 0;
    std::size_t activationBytes = 0;  ///< with scratch memory; an Engine needs them for each Context
};

}  // namespace cv::dnn_cuda
