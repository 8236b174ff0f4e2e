#include "ops/einsum.hpp"

#include <algorithm>
#include <cctype>

#include "graph/movement.hpp"
#include "support/arithmetic.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda {
namespace {

/// A letter, or, for the axes of an ellipsis, -1, -2, ... from its end.
using Labels = std::vector<int>;

bool has(const Labels& labels, int label) { return std::ranges::contains(labels, label); }

template <class Predicate>
Labels filtered(Labels labels, const Predicate& keep) {
    std::erase_if(labels, [&](int label) { return !keep(label); });
    return labels;
}

Labels parseLabels(std::string_view text, int ellipsisRank) {
    Labels labels;
    while (!text.empty()) {
        const bool ellipsis = text.starts_with("...");
        if (!ellipsis && std::isalpha(static_cast<unsigned char>(text[0])) == 0)
            fail("'{}' has no place in an equation", text[0]);
        labels = joined(labels, ellipsis ? axisRange(-ellipsisRank, 0) : Labels{text[0]});
        limits::kRank.require(labels.size());
        text.remove_prefix(ellipsis ? 3 : 1);
    }
    return labels;
}

struct Labelled {
    Term term;
    Labels labels;

    [[nodiscard]] int axisOf(int label) const { return narrow<int>(std::ranges::find(labels, label) - labels.begin()); }
    [[nodiscard]] Axes axesOf(const Labels& some) const {
        Axes axes(some.size());
        std::ranges::transform(some, axes.begin(), [&](int label) { return axisOf(label); });
        return axes;
    }
    [[nodiscard]] Shape extentsOf(const Labels& some) const { return pick(term.shape(), axesOf(some)); }
    [[nodiscard]] Term arranged(const Labels& order) const { return transpose(term, axesOf(order)); }

    /// A label that stands twice selects a diagonal.
    void takeDiagonals() {
        for (int axis = term.rank() - 1; axis >= 0; --axis) {
            const int first = axisOf(labels[axis]);
            if (first == axis) continue;
            term = squeeze(takeAlong(term, {axis}, {positions(term, first)}), {axis});
            labels.erase(labels.begin() + axis);
        }
    }

    void sumAllBut(const Labels& needed) {
        const Axes axes = axesOf(filtered(labels, [&](int label) { return !has(needed, label); }));
        term = squeeze(sum(term, axes), axes);
        labels = filtered(labels, [&](int label) { return has(needed, label); });
    }
};

Labelled contract(Labelled a, Labelled b, const Labels& needed) {
    a.sumAllBut(joined(needed, b.labels));
    b.sumAllBut(joined(needed, a.labels));
    const Labels batch = filtered(a.labels, [&](int label) { return has(b.labels, label) && has(needed, label); });
    const Labels depth = filtered(a.labels, [&](int label) { return has(b.labels, label) && !has(needed, label); });
    const Labels rows = filtered(a.labels, [&](int label) { return !has(b.labels, label); });
    const Labels columns = filtered(b.labels, [&](int label) { return !has(a.labels, label); });
    const Shape depths = broadcastShapes(a.extentsOf(depth), b.extentsOf(depth));
    const auto matrices = [&](const Labelled& side, const Labels& own) {
        const Term full = expand(side.arranged(joined(joined(batch, own), depth)),
                                 joined(side.extentsOf(joined(batch, own)), depths));
        return reshape(full, joined(side.extentsOf(batch), {elementCount(side.extentsOf(own)), elementCount(depths)}));
    };
    const Term left = matrices(a, rows);
    const Term right = swapAxes(matrices(b, columns), -1, -2);
    const Term product = depth.empty() ? left * right : matmul(left, right);
    return {splitAxis(splitAxis(product, -2, a.extentsOf(rows)), -1, b.extentsOf(columns)),
            joined(joined(batch, rows), columns)};
}

}  // namespace

Term einsum(std::string_view equation, const Terms& operands) {
    constexpr std::size_t kMostOperands = 64;
    if (operands.size() > kMostOperands) fail("more than {} inputs are not supported", kMostOperands);
    std::string text(equation);
    std::erase(text, ' ');
    const std::size_t arrow = text.find("->");
    std::string left = text.substr(0, arrow) + ',';
    std::vector<Labelled> sides;
    Labels all;
    int ellipsisRank = 0;
    for (const Term& operand : operands) {
        const std::string own = left.substr(0, left.find(','));
        const int unnamed = operand.rank() - narrow<int>(parseLabels(own, 0).size());
        Labelled side{widen(operand), parseLabels(own, unnamed)};
        if (left.empty() || std::ssize(side.labels) != operand.rank())
            fail("'{}' does not suit an input of {}", equation, toString(operand.shape()));
        left.erase(0, own.size() + 1);
        ellipsisRank = std::max(ellipsisRank, unnamed);
        all = joined(all, side.labels);
        side.takeDiagonals();
        sides.push_back(std::move(side));
    }
    Labels once = filtered(all, [&](int label) { return label > 0 && std::ranges::count(all, label) == 1; });
    std::ranges::sort(once);
    const Labels output = arrow == std::string::npos ? joined(axisRange(-ellipsisRank, 0), once)
                                                     : parseLabels(text.substr(arrow + 2), ellipsisRank);
    if (!left.empty() || !std::ranges::all_of(output, [&](int label) { return has(all, label); }))
        fail("'{}' does not suit its inputs", equation);

    Labelled result = sides[0];
    for (std::size_t next = 1; next < sides.size(); ++next) {
        Labels needed = output;
        for (const Labelled& later : std::span(sides).subspan(next + 1)) needed = joined(needed, later.labels);
        result = contract(result, sides[next], needed);
    }
    result.sumAllBut(output);
    return cast(result.arranged(output), operands[0].type());
}

}  // namespace cv::dnn_cuda
