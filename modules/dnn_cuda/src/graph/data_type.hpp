#pragma once

#include <cstdint>
#include <type_traits>

#include "half.h"
#include "opencv2/dnn_cuda/types.hpp"

namespace cv::dnn_cuda {

/// The reverse of nameOf.
[[nodiscard]] DataType typeNamed(std::string_view name);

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
