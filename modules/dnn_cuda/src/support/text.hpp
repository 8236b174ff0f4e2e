#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace cv::dnn_cuda {

/// The non-empty pieces between any of the separators.
[[nodiscard]] std::vector<std::string_view> splitAt(std::string_view text, std::string_view separators);

/// Nothing unless all of the text is a number from zero up.
[[nodiscard]] std::optional<std::int64_t> parseCount(std::string_view text);

/// The index of `text` among `choices`, in any letter case. Fails, saying what `subject` may be, if it is none.
[[nodiscard]] std::size_t parseChoice(std::string_view subject, std::string_view text,
                                      std::span<const std::string_view> choices);

}  // namespace cv::dnn_cuda
