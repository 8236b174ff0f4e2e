#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/schedule.hpp"
#include "opencv2/dnn_cuda/csl/tensor_map.hpp"

namespace cv::dnn_cuda {

/// Buffers that a launch may use beside those of its Schedule.
inline constexpr BufferId kScratch = -1;
inline constexpr BufferId kOverflowFlag = -2;

/// See csl::ExecutionPolicy::sharedPercent.
inline constexpr int kUsualSharedPercent = 70;

/// Where the buffers lie on the device, for one step, and how much shared memory its plan asks for.
struct Addresses {
    std::span<std::byte* const> buffers;
    std::byte* scratch = nullptr;
    std::byte* overflowFlag = nullptr;
    int sharedPercent = kUsualSharedPercent;
    std::span<std::byte> upcoming;  ///< weights to prefetch for a later step

    [[nodiscard]] std::byte* of(BufferId buffer) const;
    [[nodiscard]] std::byte* of(const Place& place) const {
        return of(place.buffer) + place.layout.offset * sizeOf(place.type);
    }
};

/// A kernel's parameter, in the form of the structures in kernels/indexing.cuh. Its pointers are filled in later.
class Arguments {
public:
    Arguments& integer(std::int64_t value);
    Arguments& pointer(BufferId buffer, std::size_t offsetBytes = 0);
    Arguments& divisor(std::int64_t value);
    Arguments& literal(DataType type, Word value);
    Arguments& literal(float value);
    Arguments& operand(const Place& place, const Ints& strides);
    /// A SlidingAxis for each axis of the window; one unused if it has none.
    Arguments& window(const Window& window, const Layout& input);
    /// These must come first. They align the whole parameter to 64 bytes.
    Arguments& tensorMap(const Place& place, const csl::TiledTensor& tensor, std::int64_t boxRows);
    /// Pads to the end of a structure.
    Arguments& close();
    /// An Upcoming, for a kernel of so many blocks.
    Arguments& upcoming(std::int64_t blocks);
    Arguments& append(const Arguments& more);

    [[nodiscard]] std::size_t bytes() const { return words_.size() * sizeof(std::uint64_t); }
    [[nodiscard]] std::vector<std::uint64_t> bound(const Addresses& addresses) const;

private:
    struct Tiled {
        Place place;
        csl::TiledTensor tensor;
        std::int64_t boxRows;
    };

    std::vector<std::uint64_t> words_;
    std::vector<std::pair<std::size_t, BufferId>> pointers_;  ///< the word holds the offset
    std::vector<Tiled> tiled_;
    std::optional<std::pair<std::size_t, std::size_t>> upcoming_;  ///< its first word, and the blocks
};

}  // namespace cv::dnn_cuda
