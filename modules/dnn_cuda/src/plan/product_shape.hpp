#pragma once

#include "graph/index_space.hpp"
#include "graph/schedule.hpp"
#include "opencv2/dnn_cuda/csl/tensor_map.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

/// A convolution or matrix product as `groups` products of (rows, depth) with (depth, columns).
struct ProductShape {
    explicit ProductShape(const Step& step);

    /// As kernels/product_operands.cuh lays it out. The input and the weights are its last two tensors.
    IndexSpace space;
    int groupRank = 0;
    Window window;  ///< has no axes where each row is one pixel of the input

    std::int64_t groups = 1;
    std::int64_t rows = 1;
    std::int64_t columns = 1;
    std::int64_t depth = 1;
    std::int64_t channels = 1;  ///< the depth of one tap
    std::int64_t channelPitch = 1;

    DataType element = DataType::Float;  ///< what is multiplied: the type of the weights
    DataType sum = DataType::Float;
    int pieceDepth = 1;  ///< elements in 16 bytes
    int loadWidth = 1;   ///< elements of the input that one load can take

    bool isTf32 = false;
    bool hasConstantWeights = false;
    bool takesMoments = false;  ///< of its rows, for the epilogue

    /// The input as the copy engine sees it, if that can bring both factors.
    std::optional<csl::TiledTensor> tiledInput;

    /// Whether tensor cores multiply its elements as they are.
    [[nodiscard]] bool isNarrow() const { return element == DataType::Half || element == DataType::Int8 || isTf32; }
    /// The images, if the engine can bring them in patches.
    [[nodiscard]] const csl::TiledImages* patchable() const;

    [[nodiscard]] std::int64_t taps() const { return elementCount(window.extents); }
    /// The channels of one of the copy engine's boxes, and the boxes that a tap takes.
    [[nodiscard]] std::int64_t slabDepth() const { return csl::kBoxBytes / 16 * pieceDepth; }
    [[nodiscard]] std::int64_t slabsOfTap() const;
    /// The warpgroup instructions that cover such a depth.
    [[nodiscard]] std::int64_t stepsFor(std::int64_t elements) const { return ceilDiv(elements, 2L * pieceDepth); }

    [[nodiscard]] const Ints& inputStrides() const { return space.strides[space.strides.size() - 2]; }
    [[nodiscard]] const Ints& weightStrides() const { return space.strides.back(); }
};

}  // namespace cv::dnn_cuda
