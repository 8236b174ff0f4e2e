#include "layers/boxes.hpp"

#include <algorithm>
#include <cmath>

namespace cv::dnn_cuda {
namespace {

std::vector<double> aspectRatiosOf(const LayerContext& c) {
    std::vector<double> ratios;
    for (const double ratio : c.reals("aspect_ratio")) {
        const auto isSame = [&](double known) { return std::abs(known - ratio) < 1e-6; };
        if (isSame(1) || std::ranges::any_of(ratios, isSame)) continue;
        ratios.push_back(ratio);
        if (c.flag("flip", true)) ratios.push_back(1 / ratio);
    }
    return ratios;
}

Term priorSizesOf(const LayerContext& c) {
    if (c.has("width")) return pointsOf(c.builder(), c.reals("width"), c.reals("height"));
    std::vector<double> widths;
    std::vector<double> heights;
    const auto add = [&](double side, double ratio) {
        widths.push_back(side * std::sqrt(ratio));
        heights.push_back(side / std::sqrt(ratio));
    };
    const std::vector<double> smallest = c.reals("min_size");
    const std::vector<double> largest = c.reals("max_size");
    for (std::size_t i = 0; i < smallest.size(); ++i) {
        add(smallest[i], 1);
        if (i < largest.size()) add(std::sqrt(smallest[i] * largest[i]), 1);
        for (const double ratio : aspectRatiosOf(c)) add(smallest[i], ratio);
    }
    return pointsOf(c.builder(), widths, heights);
}

Term sizeOfPicture(const Term& x) { return x.builder().vector(DataType::Float, pick(x.shape(), {3, 2})); }

}  // namespace

Term pointsOf(Builder& builder, const std::vector<double>& xs, const std::vector<double>& ys) {
    return stack({builder.vector(DataType::Float, xs), builder.vector(DataType::Float, ys)}, 1);
}

Term boxesAround(const Term& centres, const Term& sizes) {
    return centres + sizes * unsqueeze(sizes.builder().vector(DataType::Float, std::vector{-0.5, 0.5}), 1);
}

Term gridOfBoxes(const Term& map, const Term& step, const Term& sizes, const Term& offsets) {
    // In the space (rows, columns, sizes, offsets, corners, coordinates).
    const auto along = [&](int axis) {
        return alongAxis(iota(map.builder(), map.extent(2 + axis), DataType::Float), axis, 6);
    };
    const Term cells = select(equal(positions(offsets, 1), 0), along(1), along(0));
    return mergeAxes(boxesAround((cells + unsqueeze(offsets, 1)) * step, unsqueeze(unsqueeze(sizes, 1), 1)), 0, 4);
}

Term decodeCentresAndSizes(const Term& codes, const Term& priors, double pixel) {
    const Term low = slice(priors, -2, 0, 1);
    const Term size = slice(priors, -2, 1, 1) - low + pixel;
    return boxesAround(slice(codes, -2, 0, 1) * size + (low + size * 0.5), exp(slice(codes, -2, 1, 1)) * size);
}

Term priorBoxes(const LayerContext& c) {
    const Term map = c.picture(0);
    const Term image = sizeOfPicture(c.picture(1));
    const Term given =
        pointsOf(c.builder(), {c.real("step_w", c.real("step", 0))}, {c.real("step_h", c.real("step", 0))});
    const std::vector offset{c.real("offset", 0.5)};
    const Term offsets = c.has("offset_w") ? pointsOf(c.builder(), c.reals("offset_w"), c.reals("offset_h"))
                                           : pointsOf(c.builder(), offset, offset);
    Term boxes = gridOfBoxes(map, select(equal(given, 0), image / sizeOfPicture(map), given), priorSizesOf(c), offsets);
    boxes = c.flag("normalized_bbox", true) ? boxes / image : boxes - positions(boxes, 1, DataType::Float);
    boxes = mergeAxes(c.flag("clip", true) ? clamp(boxes, 0, 1) : boxes, 1, 2);
    const Term variances = c.has("variance") ? c.builder().vector(DataType::Float, c.reals("variance")) : c.scalar(0.1);
    return stack({boxes, expand(variances, boxes.shape())}, 0);
}

}  // namespace cv::dnn_cuda
