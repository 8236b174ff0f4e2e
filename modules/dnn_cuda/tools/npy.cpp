#include "npy.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/arithmetic.hpp"
#include "support/snapshot.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::tool {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// In the order of DataType.
constexpr std::array<std::string_view, 13> kCodes{"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                                  "u4", "u8", "f2", "",   "f4", "f8"};

/// What follows a key of the header's dictionary, between the given marks.
std::string_view field(std::string_view header, std::string_view key, std::string_view opening,
                       std::string_view closing) {
    const std::size_t start = header.find_first_of(opening, header.find(':', header.find(key)));
    const std::size_t end = start == std::string_view::npos ? start : header.find_first_of(closing, start + 1);
    if (end == std::string_view::npos) fail("its header has no {}", key);
    return header.substr(start + 1, end - start - 1);
}

Tensor parse(const Snapshot& file) {
    std::string_view rest = file.bytes();
    const auto take = [&](std::size_t size) {
        if (size > rest.size()) fail("it is cut off");
        return std::exchange(rest, rest.substr(size)).substr(0, size);
    };
    if (!rest.starts_with(kMagic)) fail("it is no .npy file");
    const bool isVersion1 = take(kMagic.size() + 2)[kMagic.size()] == 1;
    std::uint32_t headerSize = 0;
    std::ranges::copy(take(isVersion1 ? 2 : 4), reinterpret_cast<char*>(&headerSize));
    const std::string_view header = take(headerSize);

    const std::string_view code = field(header, "descr", "'\"", "'\"");
    const auto* known = code.size() == 3 ? std::ranges::find(kCodes, code.substr(1)) : kCodes.end();
    if (known == kCodes.end()) fail("its type '{}' is not supported", code);
    const auto type = static_cast<DataType>(known - kCodes.begin());
    Shape shape;
    for (const std::string_view extent : splitAt(field(header, "shape", "(", ")"), ", L"))
        shape.push_back(parseCount(extent).value_or(-1));
    requireWithinLimits(shape);
    Axes order = axisRange(0, rankOf(shape));
    if (field(header, "fortran_order", ":", ",}").contains("True")) std::ranges::reverse(order);

    const std::string_view data = take(checkedProduct(elementCount(shape), narrow<std::int64_t>(sizeOf(type))));
    const Tensor native = Tensor::borrow(type, {elementCount(shape)}, data.data()).converted(type);
    for (std::size_t at = 0; code[0] == '>' && at < data.size(); at += sizeOf(type))
        std::ranges::reverse(native.bytes().subspan(at, sizeOf(type)));
    return native.withLayout(Layout::dense(shape, order)).contiguous();
}

}  // namespace

Tensor readNpy(const std::filesystem::path& path) {
    const Snapshot file = Snapshot::ofFile(path);
    return withContext([&] { return fmt::format("can't read '{}'", path.string()); }, [&] { return parse(file); });
}

void writeNpy(const std::filesystem::path& path, const Tensor& tensor) {
    constexpr std::size_t kPreamble = 10;
    constexpr std::size_t kAlignment = 64;
    const Tensor stored = tensor.type == DataType::BFloat16 ? tensor.converted(DataType::Float) : tensor.contiguous();
    std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                     kCodes.at(static_cast<std::size_t>(stored.type)), fmt::join(stored.shape(), ", "),
                                     stored.layout.rank() == 1 ? "," : "");
    header.resize(roundUp(kPreamble + header.size() + 1, kAlignment) - kPreamble, ' ');
    header.back() = '\n';
    std::ofstream file(path, std::ios::binary);
    file << kMagic << '\1' << '\0' << static_cast<char>(header.size() % 256) << static_cast<char>(header.size() / 256)
         << header;
    file.write(reinterpret_cast<const char*>(stored.bytes().data()), std::ssize(stored.bytes()));
    file.close();
    if (!file) fail("can't write '{}'", path.string());
}

}  // namespace cv::dnn_cuda::tool
