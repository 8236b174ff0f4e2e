#pragma once

#include <string_view>

#include "engine/codec.hpp"

namespace cv::dnn_cuda {

/// Json::from_cbor, which recurses as deeply as its input asks, for input from anywhere.
[[nodiscard]] Json parseCbor(std::string_view bytes);

}  // namespace cv::dnn_cuda
