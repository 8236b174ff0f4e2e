#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

namespace cv::dnn_cuda {

/// A 128-bit hash: wide enough to stand for the content that it was made from.
struct Digest {
    std::uint64_t low = 0;
    std::uint64_t high = 0;

    auto operator<=>(const Digest&) const = default;
    [[nodiscard]] std::string hex() const;
};

struct HashDigest {
    std::size_t operator()(const Digest& digest) const noexcept { return digest.low; }
};

[[nodiscard]] Digest digestOf(std::span<const std::byte> bytes);
[[nodiscard]] inline Digest digestOf(std::string_view text) { return digestOf(std::as_bytes(std::span(text))); }

/// Digests a sequence of values, field by field, so that no padding takes part.
class Digester {
public:
    template <class... Values>
    Digester& add(const Values&... values) {
        (append(values), ...);
        return *this;
    }

    [[nodiscard]] Digest finish() const { return digestOf(bytes_); }

private:
    template <class T>
    void append(const T& value) {
        if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Digest>) {
            bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
        } else if constexpr (requires { value.fields(); }) {
            std::apply([this](const auto&... fields) { this->add(fields...); }, value.fields());
        } else {
            append(value.size());
            for (const auto& element : value) append(element);
        }
    }

    std::string bytes_;
};

}  // namespace cv::dnn_cuda
