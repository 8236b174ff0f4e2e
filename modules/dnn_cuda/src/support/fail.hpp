#pragma once

#include <utility>

#include <fmt/core.h>

#include "opencv2/dnn_cuda/error.hpp"

namespace cv::dnn_cuda {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Runs `action`, and puts `describe()` in front of the message of any Error that it throws.
template <class Describe, class Action>
decltype(auto) withContext(const Describe& describe, const Action& action) {
    try {
        return action();
    } catch (const Error& error) {
        fail("{}: {}", describe(), error.what());
    }
}

}  // namespace cv::dnn_cuda
