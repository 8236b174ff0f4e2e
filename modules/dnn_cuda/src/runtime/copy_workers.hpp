#pragma once

#include <cstddef>
#include <functional>
#include <span>

// One core copies far more slowly than the bus carries, so a few threads that the process shares lend a hand.
// Waking one takes longer than a small copy, so they spin for a moment after their work, and then sleep.
namespace cv::dnn_cuda {

/// Where bytes go. Either may be null.
struct CopyTargets {
    std::byte* whole = nullptr;
    std::byte* narrowed = nullptr;  ///< takes floats as FP16
    /// Whether this is a piece of more than the caches hold. More threads then pay.
    bool isLarge = false;
};

/// Copies on up to `threads` threads, the caller's included; zero for as many as pay.
/// The caller first runs `meanwhile`, if there is one.
void copyInParallel(CopyTargets to, std::span<const std::byte> from, int threads,
                    const std::function<void()>& meanwhile = {});

/// Says that a forward has ended: the workers stay awake only as long as the next copy would take to follow at once.
void releaseCopyWorkers();

}  // namespace cv::dnn_cuda
