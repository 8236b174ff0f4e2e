#include <algorithm>

#include "layers/layer_table.hpp"

namespace cv::dnn_cuda {
namespace {

using In = const Term&;

constexpr auto kSameElements = forEachInput<[](LayerCtx, In x) { return x; }>;

Outputs constant(LayerCtx c) { return c.blob(0, c.results().at(0).type); }

Outputs concatenate(LayerCtx c) {
    const Shape& whole = c.resultShape();
    const int axis = normalizeAxis(c.integer("axis", 1), rankOf(whole));
    Terms parts = c.inputs();
    if (!c.flag("padding")) return concat(parts, axis);
    for (Term& part : parts) {
        Ints before(part.rank());
        Ints after(part.rank());
        for (const int other : otherAxes({axis}, part.rank())) {
            const std::int64_t room = whole.at(other) - part.extent(other);
            before[other] = room / 2;
            after[other] = room - room / 2;
        }
        part = padConstant(part, before, after, c.integer("padding_value", 0));
    }
    return concat(parts, axis);
}

Term sliceFromBegins(LayerCtx c) {
    Term x = c.input(0);
    const Ints begins = c.integers("begin");
    Ints steps = c.integers("steps");
    steps.resize(begins.size(), 1);
    const int first = c.integer("axis", 1) < 0 ? c.axis(x, 1) : 0;
    for (int i = 0; i < rankOf(begins); ++i) {
        const std::int64_t extent = x.extent(first + i);
        const std::int64_t begin = std::min(std::max(begins[i], -extent), extent - 1);
        x = slice(x, first + i, begin < 0 ? begin + extent : begin, c.resultShape().at(first + i), steps[i]);
    }
    return x;
}

Outputs sliceOrSplit(LayerCtx c) {
    if (c.has("begin") && !c.has("slice_point")) return sliceFromBegins(c);
    const int axis = c.axis(c.input(0), 1);
    Ints sizes;
    for (const TensorType& piece : c.results()) sizes.push_back(piece.shape.at(axis));
    return c.callForAll("Split", {c.input(0)}, {{"axis", axis}, {"split", sizes}});
}

Outputs crop(LayerCtx c) {
    Term x = c.input(0);
    const Axes axes = axisRange(c.axis(x, 2), x.rank());
    Ints offsets = c.integers("offset");
    if (offsets.size() < 2) offsets.assign(axes.size(), c.integer("offset", 0));
    if (offsets.size() != axes.size()) fail("it has {} offsets for {} axes", offsets.size(), axes.size());
    for (std::size_t i = 0; i < axes.size(); ++i) x = slice(x, axes[i], offsets[i], c.resultShape().at(axes[i]));
    return x;
}

Outputs pad(LayerCtx c) {
    const Term x = c.input(0);
    const Ints pairs = c.integers("paddings");
    // The paddings may be those of one sample.
    const int first = c.integer("input_dims", -1) != -1 && c.integer("input_dims", -1) < x.rank() ? 1 : 0;
    Ints pads(2 * x.shape().size());
    for (std::size_t i = 0; i < pairs.size(); ++i) pads.at(i % 2 * x.rank() + first + i / 2) = pairs[i];
    const std::string mode(c.choice("type", {"constant", "reflect", "edge"}));
    return c.call("Pad", {x}, {{"pads", pads}, {"mode", mode}, {"value", c.real("value", 0)}});
}

Term permute(LayerCtx c, In x) {
    Axes order = normalizeAxes(c.integers("order"), std::max(x.rank(), rankOf(c.integers("order"))));
    return std::ranges::is_sorted(order) ? x : transpose(x, order);
}

Term shuffleChannels(LayerCtx c, In x) {
    const std::int64_t groups = std::max<std::int64_t>(c.integer("group", 1), 1);
    return swapAxes(splitAxis(x, 1, {groups, x.extent(1) / groups}), 1, 2);
}

/// Darknet's, which is not SpaceToDepth: it takes the memory of each sample for a picture of other sizes.
Term reorganize(LayerCtx c, In x) {
    const std::int64_t stride = std::max<std::int64_t>(c.integer("reorg_stride", 2), 1);
    const std::int64_t rows = x.extent(1) * x.extent(2) / stride / stride;
    return transpose(reshape(x, {x.extent(0), rows, stride, x.extent(3), stride}), {0, 2, 4, 1, 3});
}

Term depthToSpace(LayerCtx c, In x) {
    const std::int64_t block = c.resultShape().at(2) / std::max<std::int64_t>(x.extent(2), 1);
    return c.call("DepthToSpace", {x}, {{"blocksize", block}, {"mode", std::string(c.choice("mode", {"DCR", "CRD"}))}});
}

Outputs broadcast(LayerCtx c) {
    const Term x = c.flag("const_input_1d") ? flatten(c.input(0)) : c.input(0);
    return x.count() == elementCount(c.resultShape()) ? x : expand(x, c.resultShape());
}

Outputs tile(LayerCtx c) {
    return c.call("Tile", {c.input(0), c.builder().vector(DataType::Int64, c.integers("repeats"))});
}

constexpr LayerType kTypes[] = {
    {"Cast", kSameElements},
    {"Concat", concatenate},
    {"Const", constant},
    {"Crop", crop},
    {"DepthToSpace", forEachInput<depthToSpace>},
    {"Expand", broadcast},
    {"Flatten", kSameElements},
    {"Padding", pad},
    {"Permute", forEachInput<permute>},
    {"RandomNormalLike", constant},  // with a seed; OpenCV has drawn its blob
    {"Reorg", forEachInput<reorganize>},
    {"Reshape", kSameElements},
    {"ShuffleChannel", forEachInput<shuffleChannels>},
    {"Slice", sliceOrSplit},
    {"SpaceToDepth",
     [](LayerCtx c) -> Outputs {
         return c.call("SpaceToDepth", {c.input(0)}, {{"blocksize", c.integer("blocksize", 0)}});
     }},
    {"Split", kSameElements},
    {"Tile", tile},
};

}  // namespace

LayerFamily shapeLayers() { return {"Shapes and constants", kTypes}; }

}  // namespace cv::dnn_cuda
