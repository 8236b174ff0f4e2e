#pragma once

namespace cv::dnn_cuda {

/// An NVTX range in the domain "dnn_cuda", for the length of a scope. It costs nanoseconds unless a profiler listens.
class ProfilerRange {
public:
    explicit ProfilerRange(const char* name);
    ProfilerRange(const ProfilerRange&) = delete;
    ProfilerRange& operator=(const ProfilerRange&) = delete;
    ~ProfilerRange();
};

}  // namespace cv::dnn_cuda
