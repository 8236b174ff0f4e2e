#pragma once

#include <cstring>
#include <functional>

#include <opencv2/dnn.hpp>

// This library defines some of OpenCV's own functions, and is found first. These reach the definitions behind ours.
namespace cv::dnn_cuda {

/// OpenCV's definition of the function at `ours`: the next one of that name, or in a contrib build the renamed one.
[[nodiscard]] void* findStockDefinition(const void* ours);

/// The address of a function, or of a method that is not virtual.
template <class Pointer>
[[nodiscard]] const void* addressOf(Pointer function) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), static_cast<const void*>(&function), sizeof address);
    return address;
}

template <auto Ours, class... Arguments>
decltype(auto) callStock(Arguments&&... arguments) {
    static const auto stock = [] {
        auto function = Ours;
        const void* address = findStockDefinition(addressOf(function));
        std::memcpy(static_cast<void*>(&function), static_cast<const void*>(&address), sizeof address);
        return function;
    }();
    return std::invoke(stock, std::forward<Arguments>(arguments)...);
}

/// Pick one of several overloads.
template <class Signature, class Class>
consteval auto overload(Signature Class::* method) {
    return method;
}
template <class Signature>
consteval auto overload(Signature* function) {
    return function;
}

}  // namespace cv::dnn_cuda
