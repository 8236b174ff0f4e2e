#pragma once

#include <array>
#include <cstdint>
#include <variant>

// Tensors for the copy engine (sm_90 on), which brings them to shared memory in boxes that are kBoxBytes wide, with the
// 128-byte swizzle. Pitches count elements, and are multiples of 16 bytes.
namespace cv::dnn_cuda::csl {

inline constexpr std::int64_t kBoxBytes = 128;

struct TiledMatrix {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t pitch = 0;
};

/// Channels-last images, seen as a matrix with a row for each position of a sliding window.
struct TiledImages {
    struct Axis {
        std::int64_t extent = 0, pitch = 0;
        std::int64_t windows = 0, stride = 1, pad = 0;
        std::int64_t reach = 0;  ///< from a window's first tap to its last
    };

    std::int64_t images = 0, imagePitch = 0, channels = 0;
    Axis y, x;

    /// Whether the engine's fields are wide enough for it.
    [[nodiscard]] bool isDescribable() const;
};

/// The same images in rectangles of `width` pixels across. The rows of a box are those of its rectangle.
struct TiledPatches {
    TiledImages images;
    std::int64_t width = 0;
};

/// A matrix whose rows come in hands of 4 * `width`. A hand's rows arrive two at a time from each of its quarters in
/// turn, so that a lane of a tensor core ends up with `width` neighbours. Rows and boxes hold whole hands.
struct DealtMatrix {
    TiledMatrix matrix;
    std::int64_t width = 0;
};

using TiledTensor = std::variant<TiledMatrix, DealtMatrix, TiledImages, TiledPatches>;

/// What the engine is told of a tensor. A kernel takes it as a parameter, aligned to 64 bytes.
using TensorMap = std::array<std::uint64_t, 16>;

/// Floats may be rounded to TF32 on their way.
enum class TiledElement : std::uint8_t { Byte, Half, Float, Tf32 };

/// A box has up to 256 rows.
[[nodiscard]] TensorMap makeTensorMap(const TiledTensor& tensor, std::int64_t boxRows, const void* address,
                                      TiledElement element = TiledElement::Half);

}  // namespace cv::dnn_cuda::csl
