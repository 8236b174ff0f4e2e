#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "half.h"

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

[[nodiscard]] constexpr bool isFloat(DataType type) { return type >= DataType::Half; }
[[nodiscard]] constexpr bool isSignedInteger(DataType type) {
    return type >= DataType::Int8 && type <= DataType::Int64;
}

/// The type that arithmetic on `type` is done in.
[[nodiscard]] constexpr DataType widened(DataType type) {
    return type == DataType::Half || type == DataType::BFloat16 ? DataType::Float : type;
}

/// Calls `visitor(T{})` with the C++ type that stores `type`.
template <class Visitor>
decltype(auto) visitType(DataType type, const Visitor& visitor) {
    switch (type) {
        case DataType::Bool: return visitor(bool{});
        case DataType::Int8: return visitor(std::int8_t{});
        case DataType::Int16: return visitor(std::int16_t{});
        case DataType::Int32: return visitor(std::int32_t{});
        case DataType::Int64: return visitor(0LL);
        case DataType::UInt8: return visitor(std::uint8_t{});
        case DataType::UInt16: return visitor(std::uint16_t{});
        case DataType::UInt32: return visitor(std::uint32_t{});
        case DataType::UInt64: return visitor(0ULL);
        case DataType::Half: return visitor(kernels::Half{});
        case DataType::BFloat16: return visitor(kernels::BFloat16{});
        case DataType::Float: return visitor(float{});
        case DataType::Double: break;
    }
    return visitor(double{});
}

/// Calls `visitor(T{})` with the 64-bit type that holds every value of `type`.
template <class Visitor>
decltype(auto) visitWidest(DataType type, const Visitor& visitor) {
    if (isFloat(type)) return visitor(double{});
    if (isSignedInteger(type)) return visitor(0LL);
    return visitor(0ULL);
}

}  // namespace cv::dnn_cuda
