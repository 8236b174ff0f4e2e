#pragma once

#include <new>
#include <utility>

#include <fmt/core.h>

#include "opencv2/dnn_cuda/error.hpp"

namespace cv::dnn_cuda {

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    throw Error(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// For input that is damaged or past a limit, and so must not be handed to a more trusting reader instead.
class Refusal : public Error {
public:
    using Error::Error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    throw Refusal(fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Runs `action`, and puts `describe()` in front of the message of any Error that it throws.
template <class Describe, class Action>
decltype(auto) withContext(const Describe& describe, const Action& action) {
    try {
        return action();
    } catch (const Refusal& error) {
        refuse("{}: {}", describe(), error.what());
    } catch (const Error& error) {
        fail("{}: {}", describe(), error.what());
    } catch (const std::bad_alloc&) {
        refuse("{}: there is not enough host memory", describe());
    }
}

}  // namespace cv::dnn_cuda
