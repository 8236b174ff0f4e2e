#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include "support/fail.hpp"

namespace cv::dnn_cuda {

/// For a non-negative dividend and a positive divisor.
template <std::integral T>
constexpr T ceilDiv(T dividend, std::type_identity_t<T> divisor) {
    return dividend / divisor + (dividend % divisor != 0 ? 1 : 0);
}

template <std::integral T>
constexpr T roundUp(T value, std::type_identity_t<T> multiple) {
    return ceilDiv(value, multiple) * multiple;
}

template <std::integral To, std::integral From>
To narrow(From value) {
    if (!std::in_range<To>(value)) fail("the number {} is out of range", value);
    return static_cast<To>(value);
}

inline std::int64_t checkedSum(std::int64_t a, std::int64_t b) {
    std::int64_t sum = 0;
    if (__builtin_add_overflow(a, b, &sum)) refuse("the size {} + {} is out of range", a, b);
    return sum;
}

inline std::int64_t checkedProduct(std::int64_t a, std::int64_t b) {
    std::int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) refuse("the size {} x {} is out of range", a, b);
    return product;
}

}  // namespace cv::dnn_cuda
