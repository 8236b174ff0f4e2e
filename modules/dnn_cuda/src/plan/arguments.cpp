#include "plan/arguments.hpp"

#include <algorithm>
#include <bit>

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

namespace {

csl::TiledElement tiledElementOf(const Place& place) {
    using enum csl::TiledElement;
    if (place.type == DataType::Float) return place.isTf32 ? Tf32 : Float;
    return place.type == DataType::Half ? Half : Byte;
}

}  // namespace

std::byte* Addresses::of(BufferId buffer) const {
    if (buffer == kScratch) return scratch;
    return buffer == kOverflowFlag ? overflowFlag : buffers[buffer];
}

Arguments& Arguments::integer(std::int64_t value) {
    words_.push_back(static_cast<std::uint64_t>(value));
    return *this;
}

Arguments& Arguments::pointer(BufferId buffer, std::size_t offsetBytes) {
    pointers_.emplace_back(words_.size(), buffer);
    words_.push_back(offsetBytes);
    return *this;
}

// Granlund and Montgomery's division by multiplication. Kernels with 64-bit indices ignore the second word.
Arguments& Arguments::divisor(std::int64_t value) {
    const auto number = static_cast<std::uint64_t>(value);
    const std::uint64_t shift = std::bit_width(number - 1);
    const auto multiplier = static_cast<std::uint32_t>((((1ULL << shift) - number) << 32) / number + 1);
    words_.push_back(number);
    words_.push_back(shift << 32 | multiplier);
    return *this;
}

Arguments& Arguments::literal(DataType type, Word value) {
    if (type == DataType::Float) return literal(static_cast<float>(std::bit_cast<double>(value)));
    return integer(static_cast<std::int64_t>(value));
}

Arguments& Arguments::literal(float value) { return integer(std::bit_cast<std::uint32_t>(value)); }

Arguments& Arguments::operand(const Place& place, const Ints& strides) {
    pointer(place.buffer, place.layout.offset * sizeOf(place.type));
    for (const std::int64_t stride : strides) integer(stride);
    return *this;
}

Arguments& Arguments::window(const Window& window, const Layout& input) {
    constexpr std::size_t kWordsOfAxis = 5;
    if (window.rank() == 0) words_.resize(words_.size() + kWordsOfAxis);
    for (int axis = 0; axis < window.rank(); ++axis) {
        integer(input.shape[2 + axis]).integer(window.strides[axis]).integer(window.dilations[axis]);
        integer(window.pads[axis]).integer(input.strides[2 + axis]);
    }
    return *this;
}

Arguments& Arguments::tensorMap(const Place& place, const csl::TiledTensor& tensor, std::int64_t boxRows) {
    tiled_.push_back({place, tensor, boxRows});
    words_.resize(tiled_.size() * std::tuple_size_v<csl::TensorMap>);
    return *this;
}

Arguments& Arguments::close() {
    words_.resize(roundUp(words_.size(), tiled_.empty() ? 1 : 8));
    return *this;
}

Arguments& Arguments::upcoming(std::int64_t blocks) {
    upcoming_ = {words_.size(), blocks};
    return integer(0).integer(0).integer(0);
}

Arguments& Arguments::append(const Arguments& more) {
    for (const auto& [word, buffer] : more.pointers_) pointers_.emplace_back(words_.size() + word, buffer);
    words_ = joined(std::move(words_), more.words_);
    return *this;
}

std::vector<std::uint64_t> Arguments::bound(const Addresses& addresses) const {
    std::vector<std::uint64_t> words = words_;
    for (const auto& [word, buffer] : pointers_) words[word] += reinterpret_cast<std::uintptr_t>(addresses.of(buffer));
    auto next = words.begin();
    for (const auto& [place, tensor, boxRows] : tiled_)
        next = std::ranges::copy(csl::makeTensorMap(tensor, boxRows, addresses.of(place), tiledElementOf(place)), next)
                   .out;
    if (upcoming_) {
        const auto [word, blocks] = *upcoming_;
        words[word] = reinterpret_cast<std::uintptr_t>(addresses.upcoming.data());
        words[word + 1] = addresses.upcoming.size();
        words[word + 2] = roundUp(ceilDiv(addresses.upcoming.size(), blocks), kBufferAlignment);
    }
    return words;
}

}  // namespace cv::dnn_cuda
