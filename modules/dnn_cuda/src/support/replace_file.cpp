#include "support/replace_file.hpp"

#include <cerrno>
#include <random>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

bool writeAll(int descriptor, const std::vector<std::string_view>& parts) {
    for (std::string_view rest : parts) {
        while (!rest.empty()) {
            const ssize_t written = write(descriptor, rest.data(), rest.size());
            if (written < 0 && errno != EINTR) return false;
            if (written > 0) rest.remove_prefix(written);
        }
    }
    return true;
}

}  // namespace

void replaceFile(const std::filesystem::path& path, const std::vector<std::string_view>& parts, Keeping keeping) {
    const auto unwritable = [&](std::error_code cause) {
        fail("can't write '{}': {}", path.string(), cause.message());
    };
    std::error_code error;
    // A user's link stays one. In a cache, someone else may have put it there.
    const std::filesystem::path target =
        keeping == Keeping::Cache ? path : std::filesystem::weakly_canonical(path, error);
    if (error) unwritable(error);
    if (std::filesystem::is_other(target, error)) fail("can't write '{}': it is no regular file", path.string());
    std::random_device random;
    const std::filesystem::path draft =
        target.parent_path() / fmt::format("{}{:08x}{:08x}", kDraftPrefix, random(), random());
    const int descriptor =
        open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, keeping == Keeping::Cache ? 0600 : 0666);
    if (descriptor < 0) unwritable({errno, std::generic_category()});

    const bool isWritten = writeAll(descriptor, parts) && (keeping == Keeping::Cache || fsync(descriptor) == 0);
    if (close(descriptor) == 0 && isWritten && rename(draft.c_str(), target.c_str()) == 0) return;
    const std::error_code cause(errno, std::generic_category());
    std::filesystem::remove(draft, error);
    unwritable(cause);
}

}  // namespace cv::dnn_cuda
