#pragma once

#include <limits>
#include <map>
#include <string>

#include "opencv2/dnn_cuda/calibration.hpp"
#include "opencv2/dnn_cuda/types.hpp"

namespace cv::dnn_cuda {

enum class Precision : std::uint8_t {
    Fp32,
    Fp16,
    Int8,  ///< for the products that Options::calibration covers, and FP16 for the rest
    Tf32,  ///< as Fp32, but the factors of products keep 11 bits
};

/// Whether values are stored in FP16, and so may overflow.
[[nodiscard]] constexpr bool usesHalf(Precision precision) {
    return precision == Precision::Fp16 || precision == Precision::Int8;
}

[[nodiscard]] std::string_view nameOf(Precision precision);

enum class Tuning : std::uint8_t {
    Off,  ///< the cost model alone decides
    Normal,
    Thorough,
};

/// The shapes that an input may have.
struct ShapeRange {
    Shape min;
    Shape opt;  ///< the usual one, which is tuned first
    Shape max;
    Shape step{};  ///< extents are `min` plus multiples of these; empty for all ones

    [[nodiscard]] static ShapeRange only(const Shape& shape) { return {shape, shape, shape}; }
    bool operator==(const ShapeRange&) const = default;
};

/// How a model is planned, for an Engine or a Net.
struct Options {
    int device = -1;  ///< negative: the current one
    Precision precision = Precision::Fp32;
    Tuning tuning = Tuning::Normal;
    bool strict = false;  ///< running on the CPU is an error, not a warning

    /// The bytes of scratch memory that one call of cuDNN or cuBLASLt may use. Our own products need none.
    std::size_t workspaceLimit = std::numeric_limits<std::size_t>::max();
    /// The bytes of weights and one plan's activations. A plan that needs more is refused.
    std::size_t memoryLimit = std::numeric_limits<std::size_t>::max();

    /// The profile: by the input's name, or "" for the first, and in the model's order of axes.
    /// An Engine needs none for an input whose size the model declares; a free batch size is then 1.
    std::map<std::string, ShapeRange> shapes{};

    Calibration calibration{};

    /// How often the bodies of a model's Loops may run in one forward, together. It stops one that never ends.
    std::size_t loopLimit = 1'000'000;

    bool operator==(const Options&) const = default;
};

}  // namespace cv::dnn_cuda
