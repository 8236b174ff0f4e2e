#pragma once

#include <vector>

#include "graph/layout.hpp"

namespace cv::dnn_cuda {

/// A nest of loops, and how each of several tensors moves with it.
struct IndexSpace {
    Shape extents;
    std::vector<Ints> strides;  ///< by tensor, then by axis

    [[nodiscard]] int rank() const { return rankOf(extents); }
    [[nodiscard]] std::int64_t count() const { return elementCount(extents); }

    /// The given axes alone, in that order.
    [[nodiscard]] IndexSpace select(const Axes& axes) const;

    /// The same walk with as few axes as possible, but at least one. A first axis of one element that has strides
    /// is treated as if it were longer.
    [[nodiscard]] IndexSpace collapsed() const;

    /// This nest with another inside it.
    [[nodiscard]] IndexSpace around(const IndexSpace& inner) const;
};

/// Walks an IndexSpace in row-major order, a block of positions at a time.
class BlockWalker {
public:
    static constexpr std::size_t kBlock = 256;

    explicit BlockWalker(const IndexSpace& space);

    /// Starts again, with each tensor at the given offset.
    void restart(const Ints& origins);

    /// Moves to the next block, and returns its size; zero at the end.
    std::size_t next();

    /// A tensor's offsets in the current block.
    [[nodiscard]] std::span<const std::int64_t> offsets(std::size_t tensor) const {
        return {offsets_[tensor].data(), size_};
    }

private:
    void carry();

    IndexSpace space_;
    std::int64_t count_;
    std::int64_t remaining_ = 0;
    std::size_t size_ = 0;
    Ints position_;
    Ints current_;
    std::vector<Ints> offsets_;
};

/// The offset of every element, in row-major order.
[[nodiscard]] Ints offsetsOf(const Layout& layout);

}  // namespace cv::dnn_cuda
