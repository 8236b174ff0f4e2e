#pragma once

#include <string_view>

// Each takes a file of any bytes as far as the product would. They may throw an Error, and nothing else.
namespace cv::dnn_cuda::fuzz {

void feedOnnx(std::string_view bytes);
void feedEngine(std::string_view bytes);
void feedTable(std::string_view bytes);
void feedNpy(std::string_view bytes);

}  // namespace cv::dnn_cuda::fuzz
