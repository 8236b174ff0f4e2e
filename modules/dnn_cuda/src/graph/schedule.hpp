#pragma once

#include <optional>
#include <vector>

#include "graph/constant.hpp"
#include "graph/primitive.hpp"

namespace cv::dnn_cuda {

using BufferId = int;

/// Every buffer starts at a multiple of this many bytes.
inline constexpr std::size_t kBufferAlignment = 256;

inline constexpr int kMostLanes = 4;

enum class BufferRole : std::uint8_t { Input, Constant, Temporary, Output };

struct Buffer {
    BufferRole role = BufferRole::Temporary;
    DataType type = DataType::Float;
    Layout layout;
    std::optional<Constant> constant;  ///< to be converted to `type` and laid out as `layout`
    std::size_t arenaOffset = 0;       ///< of temporaries and outputs

    /// Rounded up to the alignment.
    [[nodiscard]] std::size_t bytes() const;
    [[nodiscard]] bool inArena() const { return role == BufferRole::Temporary || role == BufferRole::Output; }

    /// A constant as it is to be stored, and the identity of that.
    [[nodiscard]] Tensor packedConstant() const;
    [[nodiscard]] Digest packedDigest() const;
};

/// A tensor within a buffer.
struct Place {
    BufferId buffer = 0;
    DataType type = DataType::Float;
    Layout layout;
    bool isConstant = false;
    bool narrowed = false;  ///< a write beyond FP16's range must raise the overflow flag
    bool isTf32 = false;    ///< a factor that its product may round to TF32

    [[nodiscard]] const Shape& shape() const { return layout.shape; }
    [[nodiscard]] Place withLayout(Layout other) const {
        return {buffer, type, std::move(other), isConstant, narrowed, isTf32};
    }
};

/// Never a view, a reshape or a concat: those have become strides, or copying Maps.
using Step = Operation<Place>;

/// A program with every tensor given its place in memory.
struct Schedule {
    std::vector<Buffer> buffers;
    std::vector<Step> steps;
    std::vector<BufferId> inputs;
    std::vector<BufferId> outputs;  ///< contiguous

    std::size_t arenaBytes = 0;
    /// For each step, the earlier ones that must finish first. Any order that respects these is right.
    std::vector<std::vector<int>> dependencies;
    /// For each step, a number below kMostLanes. The steps of one lane never run side by side.
    std::vector<int> lanes;
};

}  // namespace cv::dnn_cuda
