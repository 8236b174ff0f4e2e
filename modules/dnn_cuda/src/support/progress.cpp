#include "support/progress.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <unistd.h>

namespace cv::dnn_cuda {
namespace {

constexpr const char* kEraseLine = "\033[K";

bool canErase(std::FILE* stream) {
    const char* terminal = std::getenv("TERM");
    return isatty(fileno(stream)) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

void show(std::FILE* stream, const char* text) {
    static_cast<void>(std::fputs(text, stream));
    static_cast<void>(std::fflush(stream));
}

}  // namespace

Progress::Progress(std::string_view task, std::size_t parts, std::FILE* stream, std::chrono::milliseconds patience)
    : task_(task), parts_(parts), stream_(stream), showsFrom_(std::chrono::steady_clock::now() + patience) {}

Progress::~Progress() {
    if (isShown_) show(stream_, kEraseLine);
}

void Progress::advance() {
    const std::scoped_lock lock(mutex_);
    ++done_;
    if (std::chrono::steady_clock::now() < showsFrom_ || !canErase(stream_)) return;
    // The cursor goes back, so that any other output takes the line's place.
    show(stream_, fmt::format("dnn_cuda: {} {}/{}{}\r", task_, done_, parts_, kEraseLine).c_str());
    isShown_ = true;
}

}  // namespace cv::dnn_cuda
