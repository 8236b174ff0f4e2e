#pragma once

#include <random>
#include <string>

// Changing single bytes nearly always breaks a length or a checksum. These change values, and keep the file around
// them whole. They throw an Error if it is not whole to begin with.
namespace cv::dnn_cuda::fuzz {

[[nodiscard]] std::string mutateProtobuf(std::string_view bytes, std::minstd_rand& random);
[[nodiscard]] std::string mutateEngineFile(std::string_view bytes, std::minstd_rand& random);

}  // namespace cv::dnn_cuda::fuzz
