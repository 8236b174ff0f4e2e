// What the timing programs share. It needs nothing but OpenCV.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>
#include <vector>

#include <opencv2/core.hpp>

inline double millisecondsOf(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// Sorted, from calls that follow each other at once.
inline std::vector<double> timeBackToBack(const std::function<void()>& action) {
    constexpr std::size_t kFewest = 10;
    constexpr double kMillisecondsToSpend = 700;
    std::vector<double> times;
    double spent = 0;
    while (times.size() < kFewest || spent < kMillisecondsToSpend) spent += times.emplace_back(millisecondsOf(action));
    std::ranges::sort(times);
    return times;
}

/// Sorted, and as from a camera: between frames, threads sleep and caches cool.
inline std::vector<double> timePaced(const std::function<void()>& action) {
    std::vector<double> times(21);
    for (double& time : times) {
        std::this_thread::sleep_for(std::chrono::milliseconds(33));
        time = millisecondsOf(action);
    }
    std::ranges::sort(times);
    return times;
}

inline double percentile(const std::vector<double>& sorted, std::size_t percent) {
    return sorted[sorted.size() * percent / 100];
}

/// The detection loops see this 1080p picture, and take as their threshold the score that so many boxes exceed.
inline constexpr int kCandidates = 300;
inline cv::Mat noisyFrame() {
    cv::Mat frame(1080, 1920, CV_8UC3);
    cv::RNG(1).fill(frame, cv::RNG::UNIFORM, 0, 256);
    return frame;
}
