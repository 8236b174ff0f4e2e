#include "onnx/message.hpp"

#include <protozero/pbf_reader.hpp>

#include "support/bytes.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda::onnx {
namespace {

[[noreturn]] void malformed() { refuse("it is cut off, damaged or not ONNX"); }

}  // namespace

template <class Use>
void Message::forEach(int field, const Use& use) const try {
    if (bytes_.empty()) return;
    for (protozero::pbf_reader reader(bytes_.data(), bytes_.size()); reader.next(field);) {
        switch (reader.wire_type()) {
            case protozero::pbf_wire_type::varint: use(Field{reader.get_uint64()}); break;
            case protozero::pbf_wire_type::fixed32: use(Field{reader.get_fixed32()}); break;
            case protozero::pbf_wire_type::fixed64: use(Field{reader.get_fixed64()}); break;
            default: {
                const auto view = reader.get_view();
                use(Field{0, std::string_view(view.data(), view.size())});
            }
        }
    }
} catch (const protozero::exception&) {
    malformed();
}

std::size_t Message::count(int field) const {
    std::size_t count = 0;
    forEach(field, [&](const Field&) { ++count; });
    return count;
}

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
    forEach(field, [&](const Field& one) {
        if (!one.payload) return values.push_back(static_cast<std::int64_t>(one.scalar));
        const char* const end = one.payload->data() + one.payload->size();
        for (const char* next = end - one.payload->size(); next != end;)
            values.push_back(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
    });
    return values;
}

template <class Float>
std::vector<Float> Message::floats(int field) const {
    std::vector<Float> values;
    forEach(field, [&](const Field& one) {
        const std::string_view raw =
            one.payload.value_or(std::string_view(reinterpret_cast<const char*>(&one.scalar), sizeof(Float)));
        if (raw.size() % sizeof(Float) != 0) malformed();
        const std::size_t first = values.size();
        values.resize(first + raw.size() / sizeof(Float));
        copyBytes(reinterpret_cast<std::byte*>(values.data() + first), std::as_bytes(std::span(raw)));
    });
    return values;
}

template std::vector<float> Message::floats(int) const;
template std::vector<double> Message::floats(int) const;

std::vector<std::string_view> Message::allBytes(int field) const {
    std::vector<std::string_view> all;
    forEach(field, [&](const Field& one) {
        if (!one.payload) malformed();
        all.push_back(*one.payload);
    });
    return all;
}

std::vector<Message> Message::children(int field) const {
    const std::vector<std::string_view> all = allBytes(field);
    return {all.begin(), all.end()};
}

}  // namespace cv::dnn_cuda::onnx
