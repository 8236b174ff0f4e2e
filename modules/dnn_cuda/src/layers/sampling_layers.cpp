// Layers that read a picture at other positions than those that they write.
#include <cmath>

#include "layers/layer_table.hpp"
#include "ops/interpolation.hpp"
#include "ops/pooling.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

Term resizeLinearly(LayerCtx c, const Term& x, const std::string& coordinates) {
    const Shape sizes{x.extent(0), x.extent(1), c.resultShape().at(2), c.resultShape().at(3)};
    return c.call("Resize", {x, std::nullopt, std::nullopt, c.builder().vector(DataType::Int64, sizes)},
                  {{"mode", "linear"}, {"coordinate_transformation_mode", coordinates}});
}

/// With the CPU's precision at each step, since many positions fall on the edge between two pixels.
Term nearestPixels(LayerCtx c, int axis) {
    const auto input = static_cast<double>(c.input(0).extent(axis));
    const auto output = static_cast<double>(c.resultShape().at(axis));
    const bool aligned = c.flag("align_corners");
    const bool centred = c.flag("half_pixel_centers");
    const auto step = static_cast<float>(aligned && output > 1 ? (input - 1) / (output - 1) : input / output);
    c.builder().budget().spendOnConstant({c.resultShape()[axis]});
    std::vector<double> pixels(c.resultShape()[axis]);
    for (std::size_t i = 0; i < pixels.size(); ++i) {
        const auto at = static_cast<float>(i);
        pixels[i] = centred   ? std::floor(at * step + step / 2)
                    : aligned ? std::round(at * step)
                              : std::floor(at * (1 / (output / input)));
    }
    return alongAxis(c.builder().vector(DataType::Int32, pixels), axis, 4);
}

Outputs resize(LayerCtx c) {
    const Term x = c.picture(0);
    if (x.shape() == c.resultShape()) return x;
    const std::string_view filter = c.choice("interpolation", {"nearest", "bilinear", "opencv_linear"});
    if (filter == "nearest") return takeAlong(x, {2, 3}, {nearestPixels(c, 2), nearestPixels(c, 3)});
    const bool centred = c.flag("half_pixel_centers") || filter == "opencv_linear";
    return resizeLinearly(c, x, centred ? "half_pixel" : c.flag("align_corners") ? "align_corners" : "asymmetric");
}

/// All inputs at one size, side by side. The last may only give that size.
Outputs accumulate(LayerCtx c) {
    Terms parts;
    for (std::int64_t channels = 0; channels < c.resultShape().at(1); channels += parts.back().extent(1))
        parts.push_back(resizeLinearly(c, c.picture(parts.size()), "align_corners"));
    return concat(parts, 1);
}

/// Input 1 has the rows of a DetectionOutput.
Outputs cropAndResize(LayerCtx c) {
    const Term x = c.picture(0);
    const Term boxes = reshape(c.input(1), {c.resultShape().at(0), 7});
    const auto tapsAlong = [&](int axis, int lowColumn) {
        const Term low = alongAxis(element(boxes, 1, lowColumn), 0, 4);
        const Term length = alongAxis(element(boxes, 1, lowColumn + 2), 0, 4) - low;
        const std::int64_t count = c.resultShape().at(axis);
        const Term step = length * (x.extent(axis) - 1) / std::max<std::int64_t>(count - 1, 1);
        return linearTaps(low * (x.extent(axis) - 1) +
                          alongAxis(iota(c.builder(), count, DataType::Float), axis, 4) * step);
    };
    return interpolate(x, {2, 3}, {tapsAlong(2, 4), tapsAlong(3, 3)});
}

Outputs warp(LayerCtx c) {
    const Term image = c.picture(0);
    const Term x = positions(image, 3, DataType::Float) + slice(c.picture(1), 1, 0, 1);
    const Term y = positions(image, 2, DataType::Float) + slice(c.picture(1), 1, 1, 1);
    const Term inside = (x >= 0) & (y >= 0) & (x < image.extent(3)) & (y < image.extent(2));
    return select(inside, interpolate(image, {2, 3}, {linearTaps(y), linearTaps(x)}), 0);
}

/// FlowNet's: the mean product of a patch of input 0 with each displaced patch of input 1.
Outputs correlate(LayerCtx c) {
    const std::int64_t pad = c.integer("pad", 0);
    const std::int64_t farthest = c.integer("max_displacement", 0);
    const std::int64_t step = c.positive("stride_2", 1);
    const std::int64_t side = c.positive("kernel_size", 1);
    const std::int64_t stride = c.positive("stride_1", 1);
    const std::int64_t shifts = 2 * (farthest / step) + 1;
    // In the space (batch, channels, shift y, shift x, y, x).
    const auto padded = [&](std::size_t index, std::int64_t by) {
        const Ints margins{0, 0, by, by};
        return unsqueeze(unsqueeze(padConstant(c.picture(index), margins, margins, 0), 2), 2);
    };
    const Term still = padded(0, pad - farthest);
    const auto displaced = [&](int axis) {
        const Term shift = alongAxis(iota(c.builder(), shifts, DataType::Int32), axis - 2, 6);
        return positions(still, axis, DataType::Int32) + shift * step + farthest % step;
    };
    const Term products =
        mergeAxes(sum(still * takeAlong(padded(1, pad), {4, 5}, {displaced(4), displaced(5)}), {1}), 1, 3);
    const Term sums = pool(Pool::Kind::Sum, products, {{side, side}, {stride, stride}, {1, 1}, {0, 0}},
                           pick(c.resultShape(), {2, 3}));
    return sums / checkedProduct(side * side, still.extent(1));
}

constexpr LayerType kTypes[] = {
    {"Accum", accumulate},
    {"Correlation", correlate},
    {"CropAndResize", cropAndResize},
    {"FlowWarp", warp},
    {"Interp", [](LayerCtx c) -> Outputs { return resizeLinearly(c, c.picture(0), "align_corners"); }},
    {"Resize", resize},
};

}  // namespace

LayerFamily samplingLayers() { return {"Resizing and optical flow", kTypes}; }

}  // namespace cv::dnn_cuda
