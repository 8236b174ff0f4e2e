#include "support/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <sched.h>

namespace cv::dnn_cuda {

int availableCores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& task) {
    thread_local bool nested = false;
    if (count <= 1 || nested) {
        for (std::size_t i = 0; i < count; ++i) task(i);
        return;
    }
    std::atomic<std::size_t> next = 0;
    std::exception_ptr failure;
    std::once_flag failed;
    const auto work = [&] {
        nested = true;
        try {
            for (std::size_t i = next++; i < count; i = next++) task(i);
        } catch (...) {
            std::call_once(failed, [&] { failure = std::current_exception(); });
            next = count;
        }
        nested = false;
    };
    {
        std::vector<std::jthread> helpers(std::min<std::size_t>(count, availableCores()) - 1);
        try {
            for (auto& helper : helpers) helper = std::jthread(work);
        } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
        }
        work();
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace cv::dnn_cuda
