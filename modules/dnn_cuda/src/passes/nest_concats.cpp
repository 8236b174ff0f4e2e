#include <algorithm>
#include <utility>

#include "graph/movement.hpp"
#include "passes/passes.hpp"
#include "passes/rewriter.hpp"

namespace cv::dnn_cuda {

Program nestConcats(const Program& program) {
    Rewriter rewriter(program);
    std::map<std::pair<int, ValueId>, const Op*> latest;  // by axis and first part
    return rewriter.run([&](const Op& op) {
        if (!op.is<Concat>()) return rewriter.copy(op);
        const int axis = op.as<Concat>()->axis;
        const Op* earlier = std::exchange(latest[{axis, op.inputs[0]}], &op);
        if (earlier == nullptr) return rewriter.copy(op);
        const auto [unmatched, more] = std::ranges::mismatch(earlier->inputs, op.inputs);
        if (unmatched != earlier->inputs.end()) return rewriter.copy(op);
        return concat(joined({rewriter[earlier->output]}, rewriter.termsOf({more, op.inputs.end()})), axis);
    });
}

}  // namespace cv::dnn_cuda
