#pragma once

#include <functional>

#include <sys/wait.h>
#include <unistd.h>

namespace cv::dnn_cuda::test {

/// Forks, and returns at once. The child's status is 0 if it succeeds.
inline pid_t inChild(const std::function<bool()>& succeeds) {
    const pid_t child = fork();
    if (child == 0) _exit(succeeds() ? 0 : 1);
    return child;
}

/// Waits for its end.
inline int statusOf(pid_t child) {
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

}  // namespace cv::dnn_cuda::test
