#include "support/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/fail.hpp"

namespace cv::dnn_cuda {

std::vector<std::string_view> splitAt(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
        if (end > start) pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::optional<std::int64_t> parseCount(std::string_view text) {
    std::int64_t count = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
    if (error != std::errc() || end != text.end() || count < 0) return std::nullopt;
    return count;
}

std::size_t parseChoice(std::string_view subject, std::string_view text, std::span<const std::string_view> choices) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    const auto found = std::ranges::find_if(
        choices, [&](std::string_view choice) { return std::ranges::equal(choice, text, {}, lower, lower); });
    if (found == choices.end()) fail("{} is '{}', but must be one of {}", subject, text, fmt::join(choices, ", "));
    return found - choices.begin();
}

}  // namespace cv::dnn_cuda
