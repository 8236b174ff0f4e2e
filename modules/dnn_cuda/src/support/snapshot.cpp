#include "support/snapshot.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <functional>
#include <system_error>

#include <sys/mman.h>
#include <unistd.h>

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

/// Gives the next bytes of a source: a few at least, and at most so many.
using Reader = std::function<std::string_view(std::size_t first, std::size_t most)>;

std::shared_ptr<std::byte> spool(std::size_t size, const Reader& read) {
    const File file(std::tmpfile());
    for (std::size_t done = 0; file && done < size;) {
        const std::string_view part = read(done, size - done);
        if (std::fwrite(part.data(), 1, part.size(), file.get()) != part.size()) return nullptr;
        done += part.size();
    }
    return file && std::fflush(file.get()) == 0 ? map(file, size) : nullptr;
}

std::shared_ptr<std::byte> keep(std::size_t size, const Reader& read) {
    if (auto mapped = spool(size, read)) return mapped;
    // Containers often have no writable temporary folder.
    const auto copy = std::make_shared<std::string>();
    copy->reserve(size);
    while (copy->size() < size) *copy += read(copy->size(), size - copy->size());
    return {copy, reinterpret_cast<std::byte*>(copy->data())};
}

}  // namespace

Snapshot::Snapshot(std::string_view bytes)
    : Snapshot(keep(bytes.size(), [&](std::size_t first, std::size_t) { return bytes.substr(first); }), bytes.size()) {}

Snapshot Snapshot::ofFile(const std::filesystem::path& path, const limits::Limit& size) {
    return withContext(
        [&] { return fmt::format("can't read '{}'", path.string()); },
        [&] {
            std::error_code error;
            const std::size_t bytes = std::filesystem::file_size(path, error);
            if (error) fail("{}", error.message());
            size.require(bytes);
            const File file(std::fopen(path.c_str(), "rbe"));
            if (!file) fail("{}", std::generic_category().message(errno));

            // Not through a mapping, which would kill the process if an exporter cut the file short meanwhile.
            constexpr std::size_t kPart = std::size_t{1} << 18;
            std::string part(std::min(bytes, kPart), 0);
            const auto read = [&](std::size_t first, std::size_t most) {
                const ssize_t count =
                    pread(fileno(file.get()), part.data(), std::min(most, kPart), static_cast<off_t>(first));
                if (count <= 0)
                    fail("{}", count < 0 ? std::generic_category().message(errno) : "it shrank while it was read");
                return std::string_view(part.data(), count);
            };
            return Snapshot(keep(bytes, read), bytes);
        });
}

}  // namespace cv::dnn_cuda
