#include "onnx/message.hpp"

#include <algorithm>

#include <protozero/pbf_reader.hpp>

#include "support/bytes.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::onnx {
namespace {

[[noreturn]] void malformed() { fail("it is cut off, damaged or not ONNX"); }

}  // namespace

Message::Message(std::string_view bytes) {
    if (bytes.empty()) return;
    try {
        for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
            Field field{static_cast<int>(reader.tag())};
            switch (reader.wire_type()) {
                case protozero::pbf_wire_type::varint: field.scalar = reader.get_uint64(); break;
                case protozero::pbf_wire_type::fixed32: field.scalar = reader.get_fixed32(); break;
                case protozero::pbf_wire_type::fixed64: field.scalar = reader.get_fixed64(); break;
                default: {
                    const auto view = reader.get_view();
                    field.payload = std::string_view(view.data(), view.size());
                }
            }
            fields_.push_back(field);
        }
    } catch (const protozero::exception&) {
        malformed();
    }
}

bool Message::has(int field) const { return std::ranges::count(fields_, field, &Field::number) > 0; }

std::int64_t Message::integer(int field) const {
    const std::vector<std::int64_t> all = integers(field);
    return all.empty() ? 0 : all.back();
}

std::string_view Message::bytes(int field) const {
    const std::vector<std::string_view> all = allBytes(field);
    return all.empty() ? std::string_view() : all.back();
}

std::vector<std::int64_t> Message::integers(int field) const {
    std::vector<std::int64_t> values;
    for (const auto& [number, scalar, payload] : fields_) {
        if (number != field) continue;
        if (!payload) {
            values.push_back(static_cast<std::int64_t>(scalar));
            continue;
        }
        const char* const end = payload->data() + payload->size();
        try {
            for (const char* next = end - payload->size(); next != end;) {
                values.push_back(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
            }
        } catch (const protozero::exception&) {
            malformed();
        }
    }
    return values;
}

template <class Float>
std::vector<Float> Message::floats(int field) const {
    std::vector<Float> values;
    for (const auto& [number, scalar, payload] : fields_) {
        if (number != field) continue;
        const std::string_view raw =
            payload.value_or(std::string_view(reinterpret_cast<const char*>(&scalar), sizeof(Float)));
        if (raw.size() % sizeof(Float) != 0) malformed();
        const std::size_t first = values.size();
        values.resize(first + raw.size() / sizeof(Float));
        copyBytes(reinterpret_cast<std::byte*>(values.data() + first), std::as_bytes(std::span(raw)));
    }
    return values;
}

template std::vector<float> Message::floats(int) const;
template std::vector<double> Message::floats(int) const;

std::vector<std::string_view> Message::allBytes(int field) const {
    std::vector<std::string_view> all;
    for (const Field& candidate : fields_) {
        if (candidate.number != field) continue;
        if (!candidate.payload) malformed();
        all.push_back(*candidate.payload);
    }
    return all;
}

std::vector<Message> Message::children(int field) const {
    const std::vector<std::string_view> all = allBytes(field);
    return {all.begin(), all.end()};
}

}  // namespace cv::dnn_cuda::onnx
