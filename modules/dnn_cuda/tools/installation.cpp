#include "installation.hpp"

#include <fmt/core.h>

#include "process.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::tool {

namespace fs = std::filesystem;

std::optional<fs::path> findAdapter() {
    const fs::path tools = fs::read_symlink("/proc/self/exe").parent_path();
    for (const char* folder : {INSTALLED_LIBRARIES, "../lib"}) {
        fs::path library = (tools / folder / "libopencv_dnn_cuda.so").lexically_normal();
        if (fs::exists(library)) return library;
    }
    return std::nullopt;
}

Libraries librariesOf(const fs::path& file) {
    constexpr std::string_view kArrow = " => ";
    const std::string listing = outputOf({"ldd", fs::absolute(file)}).value_or("");
    Libraries libraries;
    for (const std::string_view line : splitAt(listing, "\n\t")) {
        const std::size_t arrow = line.find(kArrow);
        if (arrow == std::string_view::npos) continue;
        const std::string_view place = line.substr(arrow + kArrow.size());
        const std::size_t address = place.rfind(" (0x");
        libraries.emplace(line.substr(0, arrow), address == std::string_view::npos ? "" : place.substr(0, address));
    }
    return libraries;
}

std::optional<std::string> openCvVersionOf(const Libraries& libraries) {
    for (const auto& [name, path] : libraries) {
        if (!name.starts_with("libopencv_core") && !name.starts_with("libopencv_world")) continue;
        // They end in ".so.406", and before 4.5.5 in ".so.4.5".
        const std::string ending = name.substr(std::min(name.size(), name.find(".so") + 4));
        const std::optional<std::int64_t> number = parseCount(ending);
        return number ? fmt::format("{}.{}", *number / 100, *number % 100) : ending;
    }
    return std::nullopt;
}

}  // namespace cv::dnn_cuda::tool
