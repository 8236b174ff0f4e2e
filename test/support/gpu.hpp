#pragma once

#include <cstdlib>

#include <gtest/gtest.h>

#include "opencv2/dnn_cuda/csl/device.hpp"

/// Skips the test without a GPU, or fails it if DNN_CUDA_REQUIRE_GPU is set.
#define REQUIRE_GPU()                                                         \
    if (const auto noGpu = ::cv::dnn_cuda::csl::whyNoDevice()) {              \
        if (std::getenv("DNN_CUDA_REQUIRE_GPU") != nullptr) FAIL() << *noGpu; \
        GTEST_SKIP() << "needs a GPU: " << *noGpu;                            \
    }

namespace cv::dnn_cuda::test {

class GpuTest : public testing::Test {
protected:
    void SetUp() override { REQUIRE_GPU(); }
};

}  // namespace cv::dnn_cuda::test
