// Runs a model through cv::dnn::Net: run_net MODEL fp32|fp16 FOLDER INPUT_NAME... -- OUTPUT_NAME...
// It reads FOLDER/input0.npy, ... and writes FOLDER/output0.npy, ...
#include <algorithm>
#include <iostream>

#include <fmt/core.h>
#include <opencv2/dnn.hpp>

#include "npy.hpp"

namespace {

using namespace cv::dnn_cuda;

cv::Mat readMat(const std::filesystem::path& path) {
    const Tensor stored = tool::readNpy(path);
    const Tensor tensor = stored.converted(isFloat(stored.type) ? DataType::Float : DataType::Int32);
    const std::vector<int> sizes(tensor.shape().begin(), tensor.shape().end());
    return cv::Mat(sizes, isFloat(stored.type) ? CV_32F : CV_32S, tensor.bytes().data()).clone();
}

void run(const std::vector<std::string>& arguments) {
    cv::dnn::Net net = cv::dnn::readNet(arguments.at(0));
    net.setPreferableBackend(cv::dnn::DNN_BACKEND_CUDA);
    net.setPreferableTarget(arguments.at(1) == "fp16" ? cv::dnn::DNN_TARGET_CUDA_FP16 : cv::dnn::DNN_TARGET_CUDA);
    const std::filesystem::path folder = arguments.at(2);
    const auto divider = std::ranges::find(arguments, "--");
    const std::vector<std::string> inputs(arguments.begin() + 3, divider);
    for (std::size_t i = 0; i < inputs.size(); ++i)
        net.setInput(readMat(folder / fmt::format("input{}.npy", i)), inputs[i]);

    std::vector<cv::Mat> outputs;
    net.forward(outputs, std::vector<std::string>(divider + 1, arguments.end()));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const cv::Mat& mat = outputs[i];
        tool::writeNpy(folder / fmt::format("output{}.npy", i),
                       Tensor::borrow(DataType::Float, {mat.size.p, mat.size.p + mat.dims}, mat.data));
    }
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
