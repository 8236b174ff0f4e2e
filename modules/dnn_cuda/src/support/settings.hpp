#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "opencv2/dnn_cuda/options.hpp"

namespace cv::dnn_cuda {

/// What runs the optimised program. The host evaluator needs no GPU, and is slow.
enum class Executor : std::uint8_t { Gpu, Reference };

/// Each can be switched off, and the result stays the same but for rounding.
enum class Optimization : std::uint8_t {
    Attention,
    UnreadRows,
    RowTables,
    StemWidening,
    GroupMerging,
    Gates,
    NormFolding,
    AffineFolding,
    Hoisting,
    Integers,
    SplitReductions,
    Fusion,
    Siblings,
    ChannelsLast,
    InPlace,
    MemoryReuse,
    Branches,
    HostNarrowing,
    EarlyLaunch,
    Libraries,
    Graphs,
};

class Optimizations {
public:
    [[nodiscard]] static Optimizations all() { return {}; }
    [[nodiscard]] static Optimizations none() { return all().withoutMask(~0U); }

    [[nodiscard]] bool has(Optimization one) const { return (disabled_ & bitOf(one)) == 0; }
    [[nodiscard]] Optimizations without(Optimization one) const { return withoutMask(bitOf(one)); }
    /// Without those that join the work of several nodes in one step.
    [[nodiscard]] Optimizations unfused() const {
        using enum Optimization;
        return without(Attention)
            .without(Gates)
            .without(NormFolding)
            .without(AffineFolding)
            .without(Fusion)
            .without(Siblings);
    }

    bool operator==(const Optimizations&) const = default;

private:
    static unsigned bitOf(Optimization one) { return 1U << static_cast<unsigned>(one); }
    [[nodiscard]] Optimizations withoutMask(unsigned mask) const {
        Optimizations fewer = *this;
        fewer.disabled_ |= mask;
        return fewer;
    }

    unsigned disabled_ = 0;
};

[[nodiscard]] Precision parsePrecision(std::string_view subject, std::string_view name);

/// Fails, saying what `subject` may be, unless it is "off", "normal" or "thorough".
[[nodiscard]] Tuning parseTuning(std::string_view subject, std::string_view name);

/// Options, and what only the environment or a test can choose.
struct Settings : Options {
    Executor executor = Executor::Gpu;
    bool forced = false;   ///< a Net uses `precision` and `executor` whatever backend it asks for
    bool verbose = false;  ///< report each candidate that the tuner times
    int threads = 0;       ///< that may copy an input; zero for as many as pay
    Optimizations optimizations;
    int architectureCap = 0;               ///< as 10 * major + minor; zero for none
    std::filesystem::path cacheDirectory;  ///< empty for none

    /// The options under the DNN_CUDA_* variables. Fails on a value that means nothing.
    [[nodiscard]] static Settings fromEnvironment(const Options& options = {});

    [[nodiscard]] static std::filesystem::path defaultCacheDirectory();

    /// Applies "fp32", "tf32", "fp16", "int8" or "reference".
    void select(std::string_view name);
};

}  // namespace cv::dnn_cuda
