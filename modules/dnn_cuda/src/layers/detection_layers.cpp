// Their outputs have a fixed size, with zeros for what is not found, so nothing is read back on the way.
#include <cmath>
#include <limits>

#include "layers/boxes.hpp"
#include "layers/layer_table.hpp"
#include "ops/activation.hpp"
#include "ops/indexing.hpp"
#include "ops/selection.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr auto kDescending = Sort::Direction::Descending;
constexpr double kDropped = -std::numeric_limits<double>::infinity();

struct Selection {
    Ints labels;
    double lowestScore = 0;
    std::int64_t candidates = 0;  ///< of each class, if positive
    Suppress suppress;            ///< its limit is that of a picture too
    bool groupsByClass = false;
};

/// Rows of (picture, label, score, left, top, right, bottom), picture by picture and best first.
/// `boxes` are (batch, labels or 1, count, 2, 2), and `scores` (batch, labels, count).
Term selectDetections(const Term& boxes, const Term& scores, const Selection& selection) {
    const Term corners = mergeAxes(boxes, 3, 2);
    const std::int64_t taken =
        selection.candidates > 0 ? std::min(selection.candidates, scores.extent(2)) : scores.extent(2);
    const Term order = slice(sortedOrder(scores, kDescending), 2, 0, taken);
    const Term ranked = takeAlong(scores, {2}, {order});
    const Term survives = survivorsOf(corners, order, ranked > selection.lowestScore, selection.suppress);
    const Term left = mergeAxes(select(survives, ranked, kDropped), 1, 2);

    // From here on a detection is a position in all of `left`.
    const Term best = slice(sortedOrder(left, kDescending), 1, 0, std::min(selection.suppress.limit, left.extent(1)));
    Term chosen = flatten(best + positions(left, 0) * left.extent(1));
    const auto scoreOf = [&](const Term& position) { return take(flatten(left), 0, position); };
    if (selection.groupsByClass || scores.extent(0) > 1) {
        const Term group = chosen / (selection.groupsByClass ? taken : left.extent(1));
        chosen = take(chosen, 0, sortedOrder(select(scoreOf(chosen) > kDropped, group, left.count())));
    }
    chosen = unsqueeze(chosen, 1);
    const Term picture = chosen / left.extent(1);
    const Term label = chosen % left.extent(1) / taken;
    const Term field = iota(scores.builder(), 7);
    const Term corner = fetch(corners, {picture, label, take(flatten(order), 0, chosen), field - 3});
    const Term name = take(scores.builder().vector(DataType::Float, selection.labels), 0, label);
    const Term rows = select(
        field > 2, corner, select(field > 1, scoreOf(chosen), select(field > 0, name, cast(picture, DataType::Float))));
    return padAxis(select(scoreOf(chosen) > kDropped, rows, 0), 0, 0,
                   checkedProduct(scores.extent(0), selection.suppress.limit) - rows.extent(0), 0);
}

Outputs detectionOutput(LayerCtx c) {
    const std::int64_t batch = c.input(0).extent(0);
    const std::int64_t count = c.input(2).extent(2) / 4;
    const std::int64_t classes = c.integer("num_classes", 0);
    const bool shared = c.flag("share_location");
    const float pixel = c.flag("normalized_bbox", true) ? 0 : 1;
    Selection selection{{},
                        static_cast<float>(c.real("confidence_threshold", 0)),
                        c.integer("top_k", -1),
                        {static_cast<float>(c.real("nms_threshold", 0)), c.integer("keep_top_k", 0), pixel},
                        c.flag("group_by_classes")};
    c.builder().budget().spendOnConstant({classes});
    for (std::int64_t label = 0; label < classes; ++label) {
        if (label != c.integer("background_label_id", 0)) selection.labels.push_back(label);
    }
    const auto byLabel = [&](const Term& x) {
        return c.call("Gather", {swapAxes(x, 1, 2), c.builder().vector(DataType::Int64, selection.labels)},
                      {{"axis", 1}});
    };

    const auto prior = [&](int part) {
        return reshape(slice(flatten(c.input(2)), 0, part * count * 4, count * 4), {count, 2, 2});
    };
    Term codes = shared ? reshape(c.input(0), {batch, 1, count, 2, 2})
                        : byLabel(reshape(c.input(0), {batch, count, classes, 2, 2}));
    if (c.flag("loc_pred_transposed")) codes = flip(codes, -1);
    if (!c.flag("variance_encoded_in_target")) codes = codes * prior(1);
    const bool centred = c.choice("code_type", {"CORNER", "CENTER_SIZE", "CORNER_SIZE"}) == "CENTER_SIZE";
    Term boxes = centred ? decodeCentresAndSizes(codes, prior(0), pixel) : prior(0) + codes;
    if (c.flag("clip"))
        boxes = clamp(
            boxes, 0,
            pixel == 0 ? c.scalar(1) : c.builder().vector(DataType::Float, pick(c.picture(3).shape(), {3, 2})) - 1);
    return selectDetections(boxes, byLabel(reshape(c.input(1), {batch, count, classes})), selection);
}

/// Faster R-CNN's. The inputs are the scores, the codes of the boxes, and the image's height and width.
Outputs propose(LayerCtx c) {
    const double base = c.real("base_size", 16);
    const double stride = c.real("feat_stride", 16);
    std::vector<double> widths;
    std::vector<double> heights;
    for (const double ratio : c.reals("ratio")) {
        const double width = std::floor(base / std::sqrt(ratio) + 0.5);
        for (const double scale : c.reals("scale")) {
            widths.push_back(scale * width);
            heights.push_back(scale * std::floor(width * ratio + 0.5));
        }
    }
    const std::vector offset{base / stride / 2};
    const Term grid = gridOfBoxes(c.picture(0), c.scalar(stride), pointsOf(c.builder(), widths, heights),
                                  pointsOf(c.builder(), offset, offset));
    const Term anchors = grid - positions(grid, 1, DataType::Float);
    const Term codes = reshape(moveAxis(c.picture(1), 1, 3), joined({1, 1}, anchors.shape()));
    const Term last = floor(flip(slice(flatten(c.input(2)), 0, 0, 2), 0)) - 1;
    const Term scores = moveAxis(slice(c.picture(0), 1, std::ssize(widths), std::ssize(widths)), 1, 3);
    const Suppress suppress{static_cast<float>(c.real("nms_thresh", 0.7)), c.resultShape().at(0), 1};
    const Term rows = selectDetections(clamp(decodeCentresAndSizes(codes, anchors, 1), 0, last),
                                       reshape(scores, {1, 1, anchors.extent(0)}),
                                       {{0}, 0, c.integer("pre_nms_topn", 6000), suppress});
    const Term regions = slice(rows, 1, 2, 5);
    return {select(positions(regions, 1) > 0, regions, 0), slice(rows, 1, 2, 1)};
}

/// The fields of a box of YOLO: its centre and size, its objectness, and then a score for each class.
constexpr std::int64_t kObjectness = 4;
constexpr std::int64_t kFirstClass = 5;

/// Zeroes the scores that suppression drops. `rows` are (batch, boxes, fields).
Term suppressByClass(const Term& rows, float lowestScore, float threshold) {
    const auto point = [&](std::int64_t first) { return unsqueeze(slice(rows, 2, first, 2), 2); };
    const Term corners = unsqueeze(mergeAxes(boxesAround(point(0), point(2)), 2, 2), 1);
    const Term scores = swapAxes(slice(rows, 2, kFirstClass, rows.extent(2) - kFirstClass), 1, 2);
    const Term order = sortedOrder(scores, kDescending);
    const Term survives =
        survivorsOf(corners, order, takeAlong(scores, {2}, {order}) > lowestScore, {threshold, rows.extent(1)});
    const Term kept = swapAxes(takeAlong(survives, {2}, {sortedOrder(order)}), 1, 2);
    return select(padAxis(kept, 2, kFirstClass, 0, 1), rows, 0);
}

/// All fields are one expression in the space (batch, rows, columns, anchors, fields), and so one kernel.
Outputs region(LayerCtx c) {
    const std::int64_t anchors = c.integer("anchors", 5);
    const Term x = splitAxis(c.picture(0), 3, {anchors, kFirstClass + c.integer("classes", 0)});
    const bool activated = c.flag("new_coords");
    const auto lowestScore = static_cast<float>(c.real("thresh", 0.2));
    const auto squash = [&](const Term& logit) { return activated ? logit : sigmoid(logit); };
    const Term field = positions(x, 4);
    const auto alternate = [&](const Term& pairs) { return takeAlong(withRank(pairs, 5), {4}, {field % 2}); };
    const Term cells = c.builder().vector(DataType::Float, pick(x.shape(), {2, 1}));
    const Term unit =
        c.inputCount() > 1 ? c.builder().vector(DataType::Float, pick(c.picture(1).shape(), {3, 2})) : cells;

    const Term cell = select(equal(field % 2, 0), positions(x, 2, DataType::Float), positions(x, 1, DataType::Float));
    const Term centre = (cell + ((squash(x) - 0.5) * c.real("scale_x_y", 1) + 0.5)) / alternate(cells);
    const Term priors = reshape(slice(flatten(c.blob(0)), 0, 0, 2 * anchors), {anchors, 2});
    const Term size = (activated ? x * x * 4 : exp(x)) * alternate(priors / unit);
    Term objectness = squash(slice(x, 4, kObjectness, 1));
    if (c.integer("classfix", 0) == -1)
        objectness = select(objectness < (activated ? lowestScore : 0.5), 0, objectness);
    const Term score =
        objectness *
        (c.flag("softmax") && !activated ? softmax(select(field < kFirstClass, kDropped, x), {4}) : squash(x));

    const Term rows = mergeAxes(select(field < kObjectness, select(field < 2, centre, size),
                                       select(field < kFirstClass, squash(x), select(score > lowestScore, score, 0))),
                                1, 3);
    const auto threshold = static_cast<float>(c.real("nms_threshold", 0));
    return threshold > 0 ? suppressByClass(rows, lowestScore, threshold) : rows;
}

constexpr LayerType kTypes[] = {
    {"DetectionOutput", detectionOutput},
    {"PriorBox", [](LayerCtx c) -> Outputs { return priorBoxes(c); }},
    {"PriorBoxClustered", [](LayerCtx c) -> Outputs { return priorBoxes(c); }},
    {"Proposal", propose},
    {"Region", region},
};

}  // namespace

LayerFamily detectionLayers() { return {"Detection", kTypes}; }

}  // namespace cv::dnn_cuda
