#pragma once

#include "graph/algebra.hpp"

namespace cv::dnn_cuda {

/// As int64, with negative ones counted from the end. Fails on a constant that is out of range; a computed one is
/// clamped where it is read, and skipped where it is written.
Term resolveIndices(const Term& indices, std::int64_t extent);

/// How an index beyond the ends of an axis comes back to it.
enum class Border : std::uint8_t {
    Wrap,
    Mirror,           ///< about the first and last element
    MirrorWithEdges,  ///< about their outer edges, so that they repeat
};
Term foldIndices(const Term& indices, std::int64_t extent, Border border);

/// The int64 indices that sort the last axis.
Term sortedOrder(const Term& keys, Sort::Direction direction = Sort::Direction::Ascending);

/// (rows, width) `data`, with each row of `updates` combined into the row that `targets` names, in order.
Term scatterRows(const Term& data, const Term& targets, const Term& updates, Opcode combiner);

}  // namespace cv::dnn_cuda
