// How `dnn-cuda exec` learns that its program, or a child of that, ran a model here.
#pragma once

#include <cstdlib>
#include <tuple>

#include <fcntl.h>
#include <unistd.h>

namespace cv::dnn_cuda {

/// Names an empty file in memory that is sealed against shrinking. It grows at the first use.
inline constexpr const char* kUseSignalVariable = "DNN_CUDA_USE_SIGNAL";

inline void signalUse() {
    const char* path = secure_getenv(kUseSignalVariable);
    const int file = path != nullptr ? open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (file < 0) return;
    // By the time a daemon gets here, the name may be that of another file.
    if (fcntl(file, F_GET_SEALS) == F_SEAL_SHRINK) std::ignore = ftruncate(file, 1);
    close(file);
}

}  // namespace cv::dnn_cuda
