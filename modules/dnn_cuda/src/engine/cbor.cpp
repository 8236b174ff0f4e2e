#include "engine/cbor.hpp"

#include "support/limits.hpp"

namespace cv::dnn_cuda {
namespace {

/// RFC 8949's major types.
enum class Kind : std::uint8_t { Unsigned, Negative, Bytes, Text, Array, Map, Tag, Simple };

[[noreturn]] void malformed() { refuse("its index is malformed"); }

std::string_view take(std::string_view& rest, std::uint64_t count) {
    if (count > rest.size()) malformed();
    return std::exchange(rest, rest.substr(count)).substr(0, count);
}

/// We write neither tags nor items of indefinite length.
std::pair<Kind, std::uint64_t> takeHead(std::string_view& rest) {
    constexpr unsigned kOneByteFollows = 24;
    const auto first = static_cast<unsigned char>(take(rest, 1)[0]);
    const auto kind = static_cast<Kind>(first >> 5);
    const unsigned small = first & 31U;
    if (kind == Kind::Tag || small > kOneByteFollows + 3) malformed();
    if (small < kOneByteFollows) return {kind, small};
    std::uint64_t argument = 0;
    for (const unsigned char byte : take(rest, 1U << (small - kOneByteFollows))) argument = argument << 8 | byte;
    return {kind, argument};
}

}  // namespace

Json parseCbor(std::string_view bytes) {
    constexpr std::size_t kLevelsOfGraph = 6;  // from one graph to the next within it, or to its constants
    limits::kIndexBytes.require(bytes.size());
    std::string_view rest = bytes;
    for (std::vector<std::uint64_t> awaited{1}; !awaited.empty();) {
        if (awaited.back()-- == 0) {
            awaited.pop_back();
            continue;
        }
        const auto [kind, argument] = takeHead(rest);
        if (kind == Kind::Bytes || kind == Kind::Text) take(rest, argument);
        if (kind != Kind::Array && kind != Kind::Map) continue;
        if (argument > rest.size()) malformed();
        awaited.push_back(kind == Kind::Map ? 2 * argument : argument);
        limits::kNesting.require(awaited.size() / kLevelsOfGraph);
    }
    return Json::from_cbor(bytes);
}

}  // namespace cv::dnn_cuda
