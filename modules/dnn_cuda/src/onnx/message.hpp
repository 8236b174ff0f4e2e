#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cv::dnn_cuda::onnx {

/// The fields of one protobuf message, by number. It views the bytes that it was made from, and walks them for
/// each question, so that it takes no memory however many fields there are.
class Message {
public:
    /// If the bytes are no message, each question fails.
    explicit Message(std::string_view bytes) : bytes_(bytes) {}

    [[nodiscard]] std::size_t size() const { return bytes_.size(); }

    [[nodiscard]] std::size_t count(int field) const;
    [[nodiscard]] bool has(int field) const { return count(field) > 0; }

    /// A missing field gives zero, or nothing.
    [[nodiscard]] std::int64_t integer(int field) const;
    [[nodiscard]] std::string_view bytes(int field) const;
    [[nodiscard]] std::string text(int field) const { return std::string(bytes(field)); }
    [[nodiscard]] Message child(int field) const { return Message(bytes(field)); }

    /// Repeated fields, packed or not.
    [[nodiscard]] std::vector<std::int64_t> integers(int field) const;
    template <class Float>
    [[nodiscard]] std::vector<Float> floats(int field) const;
    [[nodiscard]] std::vector<std::string_view> allBytes(int field) const;
    [[nodiscard]] std::vector<Message> children(int field) const;

private:
    struct Field {
        std::uint64_t scalar = 0;
        std::optional<std::string_view> payload;
    };

    template <class Use>
    void forEach(int field, const Use& use) const;

    std::string_view bytes_;
};

}  // namespace cv::dnn_cuda::onnx
