#include "graph/data_type.hpp"

#include <array>

#include "support/text.hpp"

namespace cv::dnn_cuda {
namespace {

// Engine files hold these.
constexpr std::array<std::string_view, 13> kNames{"bool",     "int8",    "int16",  "int32",  "int64",
                                                  "uint8",    "uint16",  "uint32", "uint64", "float16",
                                                  "bfloat16", "float32", "float64"};

}  // namespace

std::string_view nameOf(DataType type) { return kNames.at(static_cast<std::size_t>(type)); }

DataType typeNamed(std::string_view name) { return static_cast<DataType>(parseChoice("a type", name, kNames)); }

std::size_t sizeOf(DataType type) {
    return visitType(type, [](auto element) { return sizeof element; });
}

}  // namespace cv::dnn_cuda
