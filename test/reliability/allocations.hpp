#pragma once

#include <cstddef>

// This program defines CUDA's allocators itself and passes the calls on, so it can count them and make them fail.
namespace cv::dnn_cuda::test::allocations {

struct Usage {
    std::size_t deviceBytes = 0;
    std::size_t pinnedBytes = 0;

    bool operator==(const Usage&) const = default;
};

[[nodiscard]] Usage live();

/// The bytes that the heap has given out. The sanitizers have heaps of their own, and this is then zero.
[[nodiscard]] std::size_t heapBytes();

/// How often CUDA was asked for its driver or the current device. Every use of it starts with one of those.
[[nodiscard]] std::size_t approaches();

/// One device or pinned allocation fails, after so many more have succeeded.
void failAfter(std::size_t successes);
/// Whether that one came. If not, it never will.
[[nodiscard]] bool takeFailure();

/// While it lives, the device has only so many bytes more.
class Scarcity {
public:
    explicit Scarcity(std::size_t bytes);
    Scarcity(const Scarcity&) = delete;
    Scarcity& operator=(const Scarcity&) = delete;
    ~Scarcity();
};

}  // namespace cv::dnn_cuda::test::allocations
