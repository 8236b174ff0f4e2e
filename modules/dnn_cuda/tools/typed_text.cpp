#include "typed_text.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::tool {
namespace {

Shape parseShape(std::string_view typed) {
    std::string text(typed);
    for (const std::string_view filler : {"×", "\u00a0", "torch.Size"}) {
        for (std::size_t at = 0; (at = text.find(filler)) != std::string::npos;)
            std::fill_n(&text[at], filler.size(), ' ');
    }
    Shape shape;
    for (const std::string_view piece : splitAt(text, "xX*,; \t\r\n[](){}\"'")) {
        const auto extent = parseCount(piece);
        if (!extent) fail("'{}' is no shape; give every size as a number, as in 1x3x224x224", typed);
        shape.push_back(*extent);
    }
    return shape;
}

}  // namespace

ShapeRange parseRange(const std::string& text) {
    std::vector<Shape> shapes;
    for (const std::string_view piece : splitAt(text, ":")) shapes.push_back(parseShape(piece));
    if (shapes.size() <= 1) return ShapeRange::only(shapes.empty() ? Shape() : shapes[0]);
    if (shapes.size() == 2 || shapes.size() > 4)
        fail("'{}' is no range of shapes; write it as MIN:OPT:MAX or MIN:OPT:MAX:STEP", text);
    shapes.resize(4);
    return {shapes[0], shapes[1], shapes[2], shapes[3]};
}

std::vector<double> parseNumbers(std::string_view text) {
    const auto numberOf = [&](std::string_view piece) {
        double number = 0;
        const auto [end, error] = std::from_chars(piece.begin(), piece.end(), number);
        if (error != std::errc() || end != piece.end())
            fail("'{}' is no list of numbers, such as 1/255 or 0.5,0.4,0.3", text);
        return number;
    };
    std::vector<double> numbers;
    for (const std::string_view piece : splitAt(text, ",; []()")) {
        const std::size_t slash = piece.find('/');
        numbers.push_back(numberOf(piece.substr(0, slash)) /
                          (slash == std::string_view::npos ? 1 : numberOf(piece.substr(slash + 1))));
    }
    return numbers;
}

std::string parsePath(const std::string& text) {
    constexpr std::string_view kSpaces = " \t\r\n";
    std::error_code ignored;
    if (std::filesystem::exists(text, ignored)) return text;
    std::string path = text.substr(0, text.find_last_not_of(kSpaces) + 1);
    path.erase(0, path.find_first_not_of(kSpaces));
    if (path.size() > 2 && path.front() == path.back() && (path[0] == '"' || path[0] == '\''))
        path = path.substr(1, path.size() - 2);
    const char* home = std::getenv("HOME");
    return home != nullptr && (path == "~" || path.starts_with("~/")) ? home + path.substr(1) : path;
}

}  // namespace cv::dnn_cuda::tool
