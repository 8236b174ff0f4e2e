#pragma once

#include "graph/index_space.hpp"
#include "graph/schedule.hpp"

namespace cv::dnn_cuda {

/// How a tensor moves through loops of the given extents. A batch of one gets the stride that a larger one would
/// have, and so the same kernel.
[[nodiscard]] Ints stridesOf(const Place& place, const Shape& space);

/// The loops of a step's expression. Its tensors are the operands, then the output, then `extra`.
[[nodiscard]] IndexSpace spaceOf(const Step& step, const std::vector<Ints>& extra = {});

/// The most elements, up to `limit`, that one aligned access can take along an axis: a power of two.
/// `strides` are all the ways in which the tensor is moved through, along that axis too.
[[nodiscard]] int denseWidth(const Place& place, const Ints& strides, int axis, int limit);

/// How many elements along an axis a thread should take: enough for 16-byte accesses, if the extent divides so.
[[nodiscard]] int vectorWidth(const Step& step, const IndexSpace& space, int axis, int widest = 8);

/// The least that a step must move and compute.
struct Work {
    double bytes = 0;
    double flops = 0;
};
[[nodiscard]] Work workOf(const Step& step);

/// The largest power of two that divides `value`, up to `limit`.
[[nodiscard]] int powerOfTwoIn(std::int64_t value, int limit);

}  // namespace cv::dnn_cuda
