#include "layers/unpooling.hpp"

#include "ops/indexing.hpp"

namespace cv::dnn_cuda {
namespace {

/// The pooling that found these indices, if they come straight from one.
const Op* poolingBehind(const Term& indices) {
    const Op* op = indices.producer();
    if (op != nullptr && op->isPointwise() && op->expression.code.size() == 2 && op->expression.has(Opcode::Convert))
        op = Term(indices.builder(), op->operands[0]).producer();
    return op != nullptr && op->is<Pool>() && op->as<Pool>()->kind == Pool::Kind::ArgMax ? op : nullptr;
}

std::int64_t windowsOverAPixel(const Window& window, int axis) {
    return ceilDiv(window.extents[axis], window.strides[axis]);
}

/// Only the few windows that hold a pixel can name it, so each pixel asks those. That takes no sorting.
Term askWindows(const Term& x, const Op& pooling, const Shape& plane) {
    const Window& window = pooling.as<Pool>()->window;
    const Term indices(x.builder(), pooling.output);
    const std::int64_t width = Term(x.builder(), pooling.inputs[0]).extent(3);
    const Term pixel = reshape(iota(x.builder(), elementCount(plane), DataType::Int32), joined({1, 1}, plane));
    const Term lastRow = (pixel / width + window.pads[0]) / window.strides[0];
    const Term lastColumn = (pixel % width + window.pads[1]) / window.strides[1];
    Term y = Argument(0).like(x);
    for (std::int64_t up = windowsOverAPixel(window, 0) - 1; up >= 0; --up) {
        for (std::int64_t left = windowsOverAPixel(window, 1) - 1; left >= 0; --left) {
            const Terms at{lastRow - up, lastColumn - left};
            y = select(equal(cast(takeAlong(indices, {2, 3}, at), DataType::Int32), pixel), takeAlong(x, {2, 3}, at),
                       y);
        }
    }
    return y;
}

Term scatterPlanes(const Term& x, const Term& indices, std::int64_t plane) {
    const Term within = cast(asIndices(reshape(indices, x.shape())), DataType::Int64);
    const Term first = (positions(x, 0) * x.extent(1) + positions(x, 1)) * plane;
    const Term targets = select((within >= 0) & (within < plane), first + within, -1);
    const Term zeros = expand(Argument(0).like(x), {checkedProduct(x.extent(0) * x.extent(1), plane), 1});
    return scatterRows(zeros, flatten(targets), reshape(x, {x.count(), 1}), Opcode::Select);
}

}  // namespace

Term unpool(const LayerContext& c) {
    constexpr std::int64_t kMostWindows = 9;
    const Term x = c.picture(0);
    const Shape plane = pick(c.resultShape(), axisRange(2, rankOf(c.resultShape())));
    const Op* pooling = c.input(1).shape() == x.shape() && plane.size() == 2 ? poolingBehind(c.input(1)) : nullptr;
    if (pooling != nullptr) {
        const Window& window = pooling->as<Pool>()->window;
        if (windowsOverAPixel(window, 0) * windowsOverAPixel(window, 1) <= kMostWindows)
            return askWindows(x, *pooling, plane);
    }
    return scatterPlanes(x, c.input(1), elementCount(plane));
}

}  // namespace cv::dnn_cuda
