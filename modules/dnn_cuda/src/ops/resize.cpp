#include <algorithm>
#include <cmath>

#include "ops/interpolation.hpp"
#include "ops/operator_table.hpp"
#include "ops/resampling.hpp"

namespace cv::dnn_cuda {
namespace {

/// A ResamplingTable as constants of shape (output, taps).
struct AxisTable {
    int axis;
    Term indices, weights;
};

/// All axes in one expression.
Term gatherAtOnce(const Term& x, const std::vector<AxisTable>& tables) {
    Axes axes;
    std::vector<Taps> all;
    for (const AxisTable& table : tables) {
        axes.push_back(table.axis);
        Taps& taps = all.emplace_back(table.indices.extent(1));
        for (std::int64_t tap = 0; tap < std::ssize(taps); ++tap) {
            taps[tap].index = alongAxis(element(table.indices, 1, tap), table.axis, x.rank());
            if (taps.size() > 1) taps[tap].weight = alongAxis(element(table.weights, 1, tap), table.axis, x.rank());
        }
    }
    return interpolate(x, axes, all);
}

Term gatherAxisByAxis(Term x, const std::vector<AxisTable>& tables) {
    for (const auto& [axis, indices, weights] : tables) {
        const Term aligned = reshape(weights, joined(weights.shape(), Shape(x.rank() - axis - 1, 1)));
        x = squeeze(sum(take(x, axis, indices) * aligned, {axis + 1}), {axis + 1});
    }
    return x;
}

Term resample(const Term& input, const ResamplingMode& mode, const std::vector<ResampledAxis>& axes,
              double outsideValue) {
    constexpr std::int64_t kMostTapsAtOnce = 16;
    Builder& builder = input.builder();
    Shape shape;
    for (const ResampledAxis& axis : axes) shape.push_back(axis.output);
    requireWithinLimits(shape);
    if (elementCount(shape) == 0) return builder.constant(Tensor::zeros(input.type(), shape));
    if (input.count() == 0) fail("can't resize the empty {}", toString(input.shape()));

    const bool rounds = !isFloat(input.type()) && mode.filter != "nearest";
    const Term x = rounds ? cast(input, DataType::Float) : widen(input);
    std::vector<AxisTable> tables;
    Shape tapCounts;
    Term inside = builder.scalar(DataType::Bool, 1.0);
    for (int axis = 0; axis < x.rank(); ++axis) {
        const ResamplingTable table(mode, axes[axis], builder.budget());
        if (table.isIdentity(x.extent(axis))) continue;
        const Shape size{shape[axis], table.taps};
        tables.push_back({axis, builder.constant(Tensor::of(DataType::Int32, size, table.indices)),
                          builder.constant(Tensor::of(x.type(), size, table.weights))});
        tapCounts.push_back(table.taps);
        if (std::ranges::contains(table.inside, 0))
            inside = inside & alongAxis(builder.vector(DataType::Bool, table.inside), axis, x.rank());
    }
    if (tables.empty()) return input;
    Term y = elementCount(tapCounts) <= kMostTapsAtOnce ? gatherAtOnce(x, tables) : gatherAxisByAxis(x, tables);
    if (inside.rank() > 0) y = select(inside, y, outsideValue);
    return rounds ? saturate(roundToEven(y), input.type()) : cast(y, input.type());
}

std::vector<ResampledAxis> unchangedAxes(const Term& x) {
    std::vector<ResampledAxis> axes;
    for (const std::int64_t extent : x.shape()) axes.push_back({extent, extent, static_cast<double>(extent)});
    return axes;
}

void applyScales(std::vector<ResampledAxis>& all, const Axes& axes, const std::vector<double>& scales) {
    if (scales.size() != axes.size()) fail("it has {} scales for {} axes", scales.size(), axes.size());
    for (std::size_t i = 0; i < axes.size(); ++i) {
        ResampledAxis& axis = all[axes[i]];
        axis.length = static_cast<double>(axis.input) * scales[i];
        if (!(scales[i] > 0 && axis.length < 0x1p31)) fail("the scale {} is out of range", scales[i]);
        axis.output = static_cast<std::int64_t>(static_cast<float>(axis.length));
    }
}

void applySizes(std::vector<ResampledAxis>& all, const Axes& axes, const Ints& sizes, std::string_view policy) {
    if (sizes.size() != axes.size()) fail("it has {} sizes for {} axes", sizes.size(), axes.size());
    std::vector<double> ratios(axes.size());
    for (std::size_t i = 0; i < axes.size(); ++i)
        ratios[i] = static_cast<double>(sizes[i]) / static_cast<double>(all[axes[i]].input);
    const double common = policy == "not_larger" ? std::ranges::min(ratios) : std::ranges::max(ratios);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        ResampledAxis& axis = all[axes[i]];
        axis.length = policy == "stretch" ? static_cast<double>(sizes[i]) : common * static_cast<double>(axis.input);
        axis.output = std::llround(axis.length);
    }
}

/// Upsample, and Resize in operator set 10.
Outputs upsample(Ctx c) {
    const Term x = c.input(0);
    std::vector<ResampledAxis> axes = unchangedAxes(x);
    const auto scales = c.has("scales") ? c.required<std::vector<double>>("scales") : c.readInput<double>(1);
    applyScales(axes, axisRange(0, x.rank()), scales);
    const bool nearest = c.choice("mode", {"nearest", "linear", "bilinear"}) == "nearest";
    const bool shrinks = std::ranges::any_of(scales, [](double scale) { return scale < 1; });
    return resample(x, {nearest ? "nearest" : "linear", "asymmetric", shrinks ? "ceil" : "floor"}, axes, 0);
}

Outputs resize(Ctx c) {
    if (c.opset() < 11) return upsample(c);
    const Term x = c.input(0);
    const ResamplingMode mode{c.choice("mode", {"nearest", "linear", "cubic"}),
                              c.choice("coordinate_transformation_mode",
                                       {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                                        "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
                              c.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
                              c.real("cubic_coeff_a", -0.75),
                              c.flag("antialias"),
                              c.flag("exclude_outside")};
    const Axes named = c.has("axes") ? normalizeAxes(c.integers("axes"), x.rank()) : axisRange(0, x.rank());
    std::vector<ResampledAxis> axes = unchangedAxes(x);
    if (const Ints sizes = c.readInput(3); sizes.empty()) {
        applyScales(axes, named, c.readInput<double>(2));
    } else {
        applySizes(axes, named, sizes, c.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}));
    }
    if (mode.coordinates == "tf_crop_and_resize") {
        const auto region = c.readInput<double>(1);
        if (region.size() != 2 * named.size())
            fail("its region has {} numbers for {} axes", region.size(), named.size());
        for (std::size_t i = 0; i < named.size(); ++i) {
            axes[named[i]].cropStart = region[i];
            axes[named[i]].cropEnd = region[named.size() + i];
        }
    }
    return resample(x, mode, axes, c.real("extrapolation_value", 0));
}

constexpr Operator kOperators[] = {
    {"Resize", resize},
    {"Upsample", upsample},
};

}  // namespace

OperatorFamily resizeOperators() { return {"Resizing", kOperators}; }

}  // namespace cv::dnn_cuda
