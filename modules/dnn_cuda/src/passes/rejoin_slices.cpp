#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {
namespace {

/// One view for two that continue each other along an axis.
std::optional<Term> rejoined(const Term& first, const Term& second, int axis) {
    const Op* a = first.producer();
    const Op* b = second.producer();
    if (a == nullptr || b == nullptr || !a->is<Restride>() || !b->is<Restride>() || a->inputs != b->inputs)
        return std::nullopt;
    const Term source(first.builder(), a->inputs[0]);
    StridedView both = a->as<Restride>()->view;
    both.shape[axis] += second.extent(axis);
    // Compared as views, since whether two strides continue each other may depend on the layout.
    const StridedView::Axis along = both.axes[axis];
    Ints continued = both.starts;
    if (along.step != 0) continued[along.source] += along.step * first.extent(axis);
    const StridedView& next = b->as<Restride>()->view;
    return next.axes == both.axes && next.starts == continued ? std::optional(restride(source, both)) : std::nullopt;
}

}  // namespace

Program rejoinSlices(const Program& program) {
    Rewriter rewriter(program);
    return rewriter.run([&](const Op& op) {
        if (!op.is<Concat>()) return rewriter.copy(op);
        const int axis = op.as<Concat>()->axis;
        Terms parts;
        for (const Term& part : rewriter.termsOf(op.inputs)) {
            if (const auto both = parts.empty() ? std::nullopt : rejoined(parts.back(), part, axis)) {
                parts.back() = *both;
            } else {
                parts.push_back(part);
            }
        }
        return concat(parts, axis);
    });
}

}  // namespace cv::dnn_cuda
