#include "support/snapshot.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <system_error>

#include <sys/mman.h>

#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

struct CloseFile {
    void operator()(std::FILE* file) const noexcept { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::shared_ptr<std::byte> map(const File& file, std::size_t size) {
    void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
    if (address == MAP_FAILED) return nullptr;
    return {static_cast<std::byte*>(address), [size](std::byte* mapped) { munmap(mapped, size); }};
}

std::shared_ptr<std::byte> spool(std::string_view bytes) {
    const File file(std::tmpfile());
    const bool written =
        file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() && std::fflush(file.get()) == 0;
    return written ? map(file, bytes.size()) : nullptr;
}

}  // namespace

Snapshot::Snapshot(std::string_view bytes) : data_(spool(bytes)), size_(bytes.size()) {
    if (data_) return;
    // Containers often have no writable temporary folder.
    const auto copy = std::make_shared<std::string>(bytes);
    data_ = {copy, reinterpret_cast<std::byte*>(copy->data())};
}

Snapshot Snapshot::ofFile(const std::filesystem::path& path) {
    const auto unreadable = [&](std::error_code cause) { fail("can't read '{}': {}", path.string(), cause.message()); };
    std::error_code error;
    const std::size_t size = std::filesystem::file_size(path, error);
    if (error) unreadable(error);
    if (size == 0) return Snapshot("");
    const File file(std::fopen(path.c_str(), "rbe"));
    const auto original = file ? map(file, size) : nullptr;
    if (!original) unreadable({errno, std::generic_category()});
    return Snapshot({reinterpret_cast<const char*>(original.get()), size});
}

}  // namespace cv::dnn_cuda
