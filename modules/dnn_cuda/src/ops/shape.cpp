#include <algorithm>
#include <cmath>

#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

Outputs constant(Ctx c) {
    Builder& builder = c.builder();
    if (c.has("value_int")) return builder.scalar(DataType::Int64, c.integer("value_int", 0));
    if (c.has("value_ints")) return builder.vector(DataType::Int64, c.integers("value_ints"));
    if (c.has("value_float")) return builder.scalar(DataType::Float, c.real("value_float", 0));
    if (c.has("value_floats")) return builder.vector(DataType::Float, c.required<std::vector<double>>("value_floats"));
    return builder.constant(c.required<Constant>(c.has("sparse_value") ? "sparse_value" : "value"));
}

Outputs constantOfShape(Ctx c) {
    const Term value =
        c.has("value") ? c.builder().constant(c.required<Constant>("value")) : c.builder().scalar(DataType::Float, 0.0);
    return expand(reshape(value, {}), c.readInput(0));
}

Outputs shapeOf(Ctx c) {
    const Term x = c.input(0);
    const auto bound = [&](std::int64_t axis) {
        return narrow<int>(std::clamp<std::int64_t>(axis < 0 ? axis + x.rank() : axis, 0, x.rank()));
    };
    return c.builder().vector(
        DataType::Int64, pick(x.shape(), axisRange(bound(c.integer("start", 0)), bound(c.integer("end", x.rank())))));
}

Outputs reshapeTo(Ctx c) {
    const Term x = c.input(0);
    const Shape asked = c.listFrom("shape", 1);
    Shape shape = asked;
    for (int axis = 0; axis < rankOf(shape) && !c.flag("allowzero"); ++axis) {
        if (shape[axis] == 0) shape[axis] = x.extent(axis);
    }
    if (const auto inferred = std::ranges::find(shape, -1); inferred != shape.end()) {
        *inferred = 1;
        const std::int64_t rest = elementCount(shape);
        if (rest == 0 ? x.count() != 0 : x.count() % rest != 0)
            fail("can't reshape {} to {}", toString(x.shape()), toString(asked));
        // With nothing to count, the extents that are not zero decide, as if both zeros cancelled.
        const auto withoutZeros = [](Shape extents) {
            std::erase(extents, 0);
            return elementCount(extents);
        };
        *inferred = rest == 0 ? withoutZeros(x.shape()) / withoutZeros(shape) : x.count() / rest;
    }
    return reshape(x, shape);
}

Outputs flattenAt(Ctx c) {
    const Term x = c.input(0);
    const int axis = c.integer("axis", 1) == x.rank() ? x.rank() : c.axis(x, 1);
    const std::span extents(x.shape());
    return reshape(x, {elementCount(extents.first(axis)), elementCount(extents.subspan(axis))});
}

Outputs squeezeAxes(Ctx c) {
    const Term x = c.input(0);
    Axes axes = normalizeAxes(c.listFrom("axes", 1), x.rank());
    if (axes.empty()) {
        axes = axisRange(0, x.rank());
        std::erase_if(axes, [&](int axis) { return x.extent(axis) != 1; });
    }
    return squeeze(x, axes);
}

Outputs unsqueezeAxes(Ctx c) {
    Term x = c.input(0);
    const Ints given = c.listFrom("axes", 1);
    Axes axes = normalizeAxes(given, x.rank() + rankOf(given));
    std::ranges::sort(axes);
    for (const int axis : axes) x = unsqueeze(x, axis);
    return x;
}

Outputs transposeAxes(Ctx c) {
    const Term x = c.input(0);
    Axes reversed = axisRange(0, x.rank());
    std::ranges::reverse(reversed);
    return transpose(x, c.has("perm") ? normalizeAxes(c.integers("perm"), x.rank()) : reversed);
}

Outputs sliceAxes(Ctx c) {
    Term x = c.input(0);
    const Ints starts = c.listFrom("starts", 1);
    const Ints ends = c.listFrom("ends", 2);
    Axes axes = normalizeAxes(c.listFrom("axes", 3), x.rank());
    Ints steps = c.readInput(4);
    if (axes.empty()) axes = axisRange(0, rankOf(starts));
    if (steps.empty()) steps.assign(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
        fail("its starts, ends, axes and steps differ in length");
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
        if (steps[i] == 0) fail("a step is zero");
        const std::int64_t extent = x.extent(axes[i]);
        if (extent == 0) continue;
        const std::int64_t step = std::clamp(steps[i], -extent, extent);
        const auto resolve = [&](std::int64_t index, std::int64_t lowest) {
            return std::clamp(index < 0 ? index + extent : index, lowest, step > 0 ? extent : extent - 1);
        };
        const std::int64_t start = resolve(starts[i], 0);
        const std::int64_t span = step > 0 ? resolve(ends[i], 0) - start : start - resolve(ends[i], -1);
        x = slice(x, axes[i], start, span > 0 ? ceilDiv(span, std::abs(step)) : 0, step);
    }
    return x;
}

Outputs split(Ctx c) {
    const Term x = c.input(0);
    const int axis = c.axis(x, 0);
    Ints sizes = c.listFrom("split", 1);
    const auto parts = narrow<std::int64_t>(c.outputCount());
    for (std::int64_t left = x.extent(axis); !c.has("split") && std::ssize(sizes) < parts; left -= sizes.back()) {
        sizes.push_back(std::min(left, ceilDiv(x.extent(axis), parts)));
    }
    Terms pieces;
    std::int64_t start = 0;
    for (const std::int64_t size : sizes) {
        pieces.push_back(slice(x, axis, start, size));
        start += size;
    }
    if (start != x.extent(axis))
        fail("the parts {} don't add up to axis {} of {}", toString(sizes), axis, toString(x.shape()));
    return pieces;
}

Outputs tile(Ctx c) {
    const Term x = c.input(0);
    const Ints repeats = c.readInput(1);
    if (rankOf(repeats) != x.rank()) fail("the repeats {} don't fit {}", toString(repeats), toString(x.shape()));
    Shape once;
    Shape repeated;
    Shape merged;
    for (int axis = 0; axis < x.rank(); ++axis) {
        once = joined(once, {1, x.extent(axis)});
        repeated = joined(repeated, {repeats[axis], x.extent(axis)});
        merged.push_back(checkedProduct(repeats[axis], x.extent(axis)));
    }
    return reshape(expand(reshape(x, once), repeated), merged);
}

std::int64_t blockSize(Ctx c) {
    const auto size = c.required<std::int64_t>("blocksize");
    if (size < 1) fail("the block size is {}", size);
    return size;
}

Outputs depthToSpace(Ctx c) {
    const Term x = c.input(0, 4, 4);
    const std::int64_t block = blockSize(c);
    const std::int64_t channels = x.extent(1) / block / block;
    const Term blocks = c.choice("mode", {"DCR", "CRD"}) == "DCR"
                            ? transpose(splitAxis(x, 1, {block, block, channels}), {0, 3, 4, 1, 5, 2})
                            : transpose(splitAxis(x, 1, {channels, block, block}), {0, 1, 4, 2, 5, 3});
    return mergeAxes(mergeAxes(blocks, 4, 2), 2, 2);
}

Outputs spaceToDepth(Ctx c) {
    const Term x = c.input(0, 4, 4);
    const std::int64_t block = blockSize(c);
    const Term blocks = reshape(x, {x.extent(0), x.extent(1), x.extent(2) / block, block, x.extent(3) / block, block});
    return mergeAxes(transpose(blocks, {0, 3, 5, 1, 2, 4}), 1, 3);
}

Outputs dropout(Ctx c) {
    const Term x = c.input(0);
    const bool training = c.hasInput(2) && c.readScalar(c.input(2)) != 0;
    if (training && (!c.hasInput(1) || c.readScalar<double>(c.input(1)) != 0)) fail("training mode is not supported");
    return {x, expand(c.builder().scalar(c.opset() < 10 ? x.type() : DataType::Bool, 1.0), x.shape())};
}

Outputs range(Ctx c) {
    const DataType type = c.input(0).type();
    const auto start = c.readScalar<double>(c.input(0));
    const auto delta = c.readScalar<double>(c.input(2));
    const double count = std::ceil((c.readScalar<double>(c.input(1)) - start) / delta);
    if (!(count < 0x1p53)) fail("the range never ends");
    const Term steps = iota(c.builder(), count > 0 ? static_cast<std::int64_t>(count) : 0, widened(type));
    return cast(steps * widen(reshape(c.input(2), {})) + widen(reshape(c.input(0), {})), type);
}

constexpr Operator kOperators[] = {
    {"Concat", [](Ctx c) -> Outputs { return concat(c.inputs(), narrow<int>(c.integer("axis", 1))); }},
    {"Constant", constant},
    {"ConstantOfShape", constantOfShape},
    {"DepthToSpace", depthToSpace},
    {"Dropout", dropout, "training mode"},
    {"Expand",
     [](Ctx c) -> Outputs { return expand(c.input(0), broadcastShapes(c.input(0).shape(), c.readInput(1))); }},
    {"Flatten", flattenAt},
    {"Identity", [](Ctx c) -> Outputs { return c.input(0); }},
    {"Range", range},
    {"Reshape", reshapeTo},
    {"Shape", shapeOf},
    {"Size", [](Ctx c) -> Outputs { return c.builder().scalar(DataType::Int64, c.input(0).count()); }},
    {"Slice", sliceAxes},
    {"SpaceToDepth", spaceToDepth},
    {"Split", split},
    {"Squeeze", squeezeAxes},
    {"Tile", tile},
    {"Transpose", transposeAxes},
    {"Unsqueeze", unsqueezeAxes},
};

}  // namespace

OperatorFamily shapeOperators() { return {"Shapes and constants", kOperators}; }

}  // namespace cv::dnn_cuda
