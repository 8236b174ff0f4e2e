#include "calibration/image_folder.hpp"

#include <algorithm>
#include <set>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_MAX_DIMENSIONS 32768
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image.h>

#include "opencv2/dnn_cuda/csl/handle.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

namespace fs = std::filesystem;

bool isImage(const fs::path& file) {
    std::string ending = file.extension();
    std::ranges::transform(ending, ending.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return ending == ".jpg" || ending == ".jpeg" || ending == ".png" || ending == ".bmp";
}

std::set<fs::path> imagesIn(const fs::path& folder) {
    std::set<fs::path> files;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        if (entry->path().filename().string().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (isImage(*entry) && !entry->is_directory()) {
            files.insert(*entry);
        }
    }
    if (error) fail("can't read the folder '{}': {}", folder.string(), error.message());
    if (files.empty()) fail("there is no JPEG, PNG or BMP file in '{}'", folder.string());
    return files;
}

}  // namespace

std::size_t forEachImage(const fs::path& folder, const std::function<void(const Frame&)>& see) {
    const std::set<fs::path> files = imagesIn(folder);
    for (const fs::path& file : files) {
        Frame frame{.format = PixelFormat::Rgb};
        const csl::Unique<stbi_uc*, stbi_image_free> pixels(
            stbi_load(file.c_str(), &frame.width, &frame.height, nullptr, 3));
        if (!pixels) fail("can't read '{}': {}", file.string(), stbi_failure_reason());
        frame.data = pixels.get();
        withContext([&] { return fmt::format("with '{}'", file.string()); }, [&] { see(frame); });
    }
    return files.size();
}

}  // namespace cv::dnn_cuda
