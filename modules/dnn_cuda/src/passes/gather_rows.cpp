#include <algorithm>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/patterns.hpp"
#include "passes/rewriter.hpp"

// Rolling a feature map and cutting it into windows takes a copy for each part of each concat. Sending the rows'
// numbers through the same moves gives a table, by which one map fetches them.
namespace cv::dnn_cuda {
namespace {

/// A value all of whose rows are rows of `source`.
struct Shuffle {
    ValueId source = -1;
    bool hasConcat = false;
};

std::vector<Shuffle> findShuffles(const Program& program) {
    constexpr std::int64_t kShortestRow = 8;
    std::vector<Shuffle> shuffles(program.values.size());
    for (ValueId id = 0; id < std::ssize(program.values); ++id) shuffles[id].source = id;
    for (const Op& op : program.ops) {
        const Shape& shape = op.expression.shape;
        if (!op.onlyMovesData() || shape.empty() || shape.back() < kShortestRow) continue;
        const Shuffle first = shuffles[op.inputs[0]];
        if (keepsRows(op, program.values[op.inputs[0]].shape)) shuffles[op.output] = first;
        const auto* concat = op.as<Concat>();
        if (concat != nullptr && concat->axis < rankOf(shape) - 1 &&
            std::ranges::all_of(op.inputs, [&](ValueId part) { return shuffles[part].source == first.source; })) {
            shuffles[op.output] = {first.source, true};
        }
    }
    return shuffles;
}

/// The op, on tensors that have one element for each row.
Term movedNumbers(const Op& op, const Terms& numbers) {
    Shape shape = op.expression.shape;
    shape.at(shape.size() - 1) = 1;
    if (op.is<Concat>()) return concat(numbers, op.as<Concat>()->axis);
    if (op.is<Reshape>()) return reshape(numbers[0], shape);
    StridedView view = op.as<Restride>()->view;
    view.shape = shape;
    return restride(numbers[0], std::move(view));
}

}  // namespace

Program gatherRows(const Program& program) {
    const std::vector<Shuffle> shuffles = findShuffles(program);
    if (std::ranges::none_of(shuffles, &Shuffle::hasConcat)) return program;
    Rewriter rewriter(program);
    std::unordered_map<ValueId, Term> tables;
    const auto tableOf = [&](ValueId value) {
        if (shuffles[value].source != value) return tables.at(value);
        Shape shape = program.values[value].shape;
        shape.at(shape.size() - 1) = 1;
        return reshape(iota(rewriter[value].builder(), elementCount(shape)), shape);
    };
    return rewriter.run([&](const Op& op) {
        const auto [source, hasConcat] = shuffles[op.output];
        if (source == op.output) return rewriter.copy(op);
        Terms numbers(op.inputs.size());
        std::ranges::transform(op.inputs, numbers.begin(), tableOf);
        const Term table = tables[op.output] = movedNumbers(op, numbers);
        if (!hasConcat) return rewriter.copy(op);
        const Term rows = rewriter[source];
        return take(mergeAxes(rows, 0, rows.rank() - 1), 0, squeeze(table, {table.rank() - 1}));
    });
}

}  // namespace cv::dnn_cuda
