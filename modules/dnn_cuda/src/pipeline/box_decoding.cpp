#include "pipeline/box_decoding.hpp"

#include "graph/movement.hpp"
#include "ops/indexing.hpp"
#include "ops/reduction.hpp"
#include "pipeline/frames.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::int64_t kGeometry = 4;
constexpr std::int64_t kFields = sizeof(Box) / sizeof(float);

/// (batch, boxes, fields)
Term rowsOf(const Terms& lists, BoxLayout layout) {
    Terms parts;
    for (const Term& list : lists) {
        if (list.rank() != 2 && list.rank() != 3) fail("an output of {} is no list of boxes", toString(list.shape()));
        const Term batch = withRank(list, 3);
        parts.push_back(layout == BoxLayout::Yolov8 ? swapAxes(batch, 1, 2) : batch);
    }
    return cast(parts.size() == 1 ? parts[0] : concat(parts, 1), DataType::Float);
}

/// The candidates, best first. Each is (batch, candidates, 1), but for the four corners.
struct Ranking {
    Term corners, scores, groups;
};

Ranking rank(const Term& rows, const BoxDecoding& decoding) {
    const std::int64_t firstClass = decoding.layout == BoxLayout::Yolov8 ? kGeometry : kGeometry + 1;
    const std::int64_t room = rows.extent(2) - firstClass;
    if (room < std::max(decoding.classes, 1)) fail("a box has too few fields for its classes: {}", rows.extent(2));
    const Term byClass = slice(rows, 2, firstClass, decoding.classes > 0 ? decoding.classes : room);
    Term scores = reduce(Opcode::Maximum, byClass, {2});
    const Term labels = argExtreme(Opcode::Maximum, byClass, 2, Tie::First);
    if (decoding.layout == BoxLayout::Yolov5) scores = scores * slice(rows, 2, kGeometry, 1);
    // NaN would sort first, and take a place among the best.
    scores = select(scores > decoding.scoreThreshold, scores, -std::numeric_limits<double>::infinity());

    const std::int64_t taken =
        decoding.topK > 0 ? std::min<std::int64_t>(decoding.topK, rows.extent(1)) : rows.extent(1);
    const Term order = unsqueeze(slice(sortedOrder(squeeze(scores, {2}), Sort::Direction::Descending), 1, 0, taken), 2);
    const Term ranked = takeAlong(scores, {1}, {order});
    const Term field = withRank(iota(rows.builder(), kGeometry), 3);
    const auto geometry = [&](const Term& index) { return takeAlong(rows, {1, 2}, {order, index}); };
    return {geometry(field % 2) + geometry(field % 2 + 2) * (cast(field / 2, DataType::Float) - 0.5), ranked,
            select(ranked > decoding.scoreThreshold, cast(takeAlong(labels, {1}, {order}), DataType::Int32) + 1, 0)};
}

}  // namespace

Terms decodeBoxes(const DetectorOutputs& detector, const BoxDecoding& decoding) {
    if (decoding.maxBoxes < 1) fail("maxBoxes is {}, but must be 1 or more", decoding.maxBoxes);
    const Ranking ranking = rank(rowsOf(detector.lists, decoding.layout), decoding);
    Builder& builder = ranking.corners.builder();
    const Shape shape{ranking.corners.extent(0), decoding.maxBoxes, kFields};
    const Term kept =
        builder.add(Suppress{decoding.nmsThreshold, decoding.maxBoxes, 0, Suppress::Result::List},
                    {ranking.corners, squeeze(ranking.groups, {2})}, DataType::Int32, {shape[0], shape[1]});

    // All in the space of the result, and so one kernel.
    const Term at = cast(expand(unsqueeze(kept, 2), shape), DataType::Int64);
    const Term field = expand(withRank(iota(builder, kFields), 3), shape);
    const Term axis = field % 2;
    Term low = takeAlong(ranking.corners, {1, 2}, {at, axis});
    Term size = takeAlong(ranking.corners, {1, 2}, {at, axis + 2}) - low;
    if (decoding.layout == BoxLayout::Darknet) {
        const Term side = cast(
            select(equal(axis, 0), builder.scalar(DataType::Int64, detector.inputSize.at(0)), detector.inputSize.at(1)),
            DataType::Float);
        low = low * side;
        size = size * side;
    }
    if (detector.records) {
        low = positionInFrame(low, *detector.records, axis);
        size = lengthInFrame(size, *detector.records, axis);
    }
    const Term score = takeAlong(ranking.scores, {1}, {at});
    const Term label = cast(takeAlong(ranking.groups, {1}, {at}) - 1, DataType::Float);
    const Term rows = select(field < kGeometry, select(field < 2, low, size), select(equal(axis, 0), score, label));
    return {select(at >= 0, rows, 0), flatten(sum(cast(kept >= 0, DataType::Int32), {1}))};
}

}  // namespace cv::dnn_cuda
