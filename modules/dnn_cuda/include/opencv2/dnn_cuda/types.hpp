#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace cv::dnn_cuda {

enum class DataType : std::uint8_t {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Half,
    BFloat16,
    Float,
    Double
};

[[nodiscard]] std::string_view nameOf(DataType type);
[[nodiscard]] std::size_t sizeOf(DataType type);

/// The extent of each axis, outermost first.
using Shape = std::vector<std::int64_t>;

/// An extent that is not fixed.
inline constexpr std::int64_t kFreeExtent = -1;

}  // namespace cv::dnn_cuda
