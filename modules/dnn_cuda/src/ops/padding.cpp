#include "ops/indexing.hpp"
#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

Axes axesOrAll(const Ints& axes, const Term& x) {
    return axes.empty() ? axisRange(0, x.rank()) : normalizeAxes(axes, x.rank());
}

Outputs pad(Ctx c) {
    Term x = c.input(0);
    const Ints pads = c.has("paddings") ? c.integers("paddings") : c.listFrom("pads", 1);
    const Axes axes = axesOrAll(c.readInput(3), x);
    if (pads.size() != 2 * axes.size()) fail("the pads {} don't suit {}", toString(pads), toString(x.shape()));
    const std::string_view mode = c.choice("mode", {"constant", "reflect", "edge", "wrap"});
    Ints before(x.rank());
    Ints after(x.rank());
    for (std::size_t i = 0; i < axes.size(); ++i) {
        before[axes[i]] = narrow<int>(pads[i]);
        after[axes[i]] = narrow<int>(pads[axes.size() + i]);
    }
    if (mode == "constant") {
        const bool given = c.hasInput(2) && c.input(2).count() > 0;
        return padConstant(x, before, after, given ? Argument(reshape(c.input(2), {})) : Argument(c.real("value", 0)));
    }
    Axes padded;
    Terms indices;
    for (const int axis : axes) {
        // What is cropped away is not there to be mirrored.
        const std::int64_t first = std::max<std::int64_t>(-before[axis], 0);
        const std::int64_t length = x.extent(axis) + before[axis] + after[axis];
        x = slice(x, axis, first, x.extent(axis) - first + std::min<std::int64_t>(after[axis], 0));
        if (length == x.extent(axis)) continue;
        const Term index =
            alongAxis(iota(c.builder(), length, DataType::Int32), axis, x.rank()) - (before[axis] + first);
        padded.push_back(axis);
        indices.push_back(mode == "edge"
                              ? index
                              : foldIndices(index, x.extent(axis), mode == "wrap" ? Border::Wrap : Border::Mirror));
    }
    return padded.empty() ? x : takeAlong(x, padded, indices);
}

Outputs centerCropPad(Ctx c) {
    const Term x = c.input(0);
    const Shape shape = c.readInput(1);
    const Axes axes = axesOrAll(c.integers("axes"), x);
    if (shape.size() != axes.size()) fail("the shape {} does not suit {}", toString(shape), toString(x.shape()));
    Ints before(x.rank());
    Ints after(x.rank());
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::int64_t growth = narrow<int>(shape[i]) - x.extent(axes[i]);
        before[axes[i]] = growth / 2;
        after[axes[i]] = growth - growth / 2;
    }
    return padConstant(x, before, after, 0);
}

constexpr Operator kOperators[] = {
    {"CenterCropPad", centerCropPad},
    {"Pad", pad},
};

}  // namespace

OperatorFamily paddingOperators() { return {"Padding", kOperators}; }

}  // namespace cv::dnn_cuda
