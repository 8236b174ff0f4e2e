#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "support/fail.hpp"

// What no real model comes near. docs/reliability.md lists them.
namespace cv::dnn_cuda::limits {

/// Fuzzers look for faults, and would otherwise spend their time on jobs that are merely large.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr int kFuzzingShift = 14;
#else
inline constexpr int kFuzzingShift = 0;
#endif

struct Limit {
    std::int64_t most;
    std::string_view unit;

    void require(std::integral auto amount) const {
        if (std::cmp_greater(amount, most)) refuse("it is past the limit of {} {}", most, unit);
    }
};

inline constexpr Limit kFileBytes{1LL << 36, "bytes in a file"};
inline constexpr Limit kModelBytes{1LL << 31, "bytes in an ONNX file, with its functions inlined"};
inline constexpr Limit kIndexBytes{1 << 28, "bytes in an engine's index"};
inline constexpr Limit kTableBytes{1 << 24, "bytes in a calibration table"};

inline constexpr Limit kNodes{1'000'000 >> kFuzzingShift / 2, "nodes"};
inline constexpr Limit kNesting{64, "nested graphs and functions"};
inline constexpr Limit kSteps{16384 >> kFuzzingShift / 2, "unrolled steps"};
inline constexpr Limit kNestedSteps{(1 << 18) >> kFuzzingShift / 2, "steps in nested scans"};
inline constexpr Limit kOperations{(1 << 22) >> kFuzzingShift / 2, "operations in a plan"};

inline constexpr Limit kSegments{1024, "data-dependent shapes, Loops or CPU layers that wait for each other"};

inline constexpr Limit kRank{32, "axes in a tensor"};
inline constexpr Limit kElements{1LL << 40, "elements in a tensor"};
inline constexpr Limit kWindowTaps{(1 << 30) >> kFuzzingShift, "elements in a window"};
inline constexpr Limit kDecidingElements{1 << 20, "elements in a tensor that decides a shape"};
inline constexpr Limit kConstantElements{(1LL << 31) >> kFuzzingShift, "elements in a computed constant"};
inline constexpr Limit kFoldingWork{(1LL << 34) >> kFuzzingShift, "steps of constant folding"};

}  // namespace cv::dnn_cuda::limits
