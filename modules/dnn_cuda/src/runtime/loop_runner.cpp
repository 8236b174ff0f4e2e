#include "runtime/loop_runner.hpp"

#include <algorithm>
#include <limits>

#include "support/bytes.hpp"
#include "support/fail.hpp"

// The node's inputs are (count, condition, variables...). The body takes (iteration, condition, variables...), and
// gives (condition, variables..., results...).
namespace cv::dnn_cuda {
namespace {

/// Captured constants stay constants, so that weights in a loop are folded and packed like any others.
Frontier startOfBody(const Graph& body, const HostCall& call) {
    std::vector<TensorId> given = body.inputs;
    std::map<ValueKey, Constant> constants;
    for (const TensorId id : freeTensorsOf(body)) {
        if (const auto* constant = std::get_if<Constant>(&call.arguments.at(id))) {
            constants.emplace(ValueKey{id}, *constant);
        } else {
            given.push_back(id);
        }
    }
    Frontier start = Frontier::start(body, given, body.outputs);
    start.constants.merge(constants);
    return start;
}

std::int64_t readScalar(const Tensor& tensor, Run& run) {
    if (tensor.count() != 1) fail("its count or condition has the shape {}", toString(tensor.shape()));
    return run.readBack(tensor).values<std::int64_t>()[0];
}

Tensor scalar(DataType type, std::int64_t value) { return Tensor::of(type, {}, Ints{value}); }

}  // namespace

LoopRunner::LoopRunner(const RunnerContext& context, HostCall call)
    : context_(context),
      call_(std::move(call)),
      body_(*call_.node->subgraphs().at(0)),
      runner_(context, body_, startOfBody(body_, call_), body_.outputs) {}

void LoopRunner::requireIterationsLeft(std::int64_t count, Run& run) const {
    const std::size_t limit = context_.shared.loopLimit;
    if (std::cmp_less_equal(count, limit - run.iterations)) return;
    run.wasStopped = true;
    fail(
        "it was stopped, since it needs more than {} iterations; Options::loopLimit or DNN_CUDA_LOOP_LIMIT allows more",
        limit);
}

Tensor LoopRunner::stack(const std::vector<Tensor>& parts, TensorId output) const {
    if (parts.empty()) {
        const TensorInfo& declared = context_.shared.model.tensors[output];
        Shape shape = joined({0}, declared.shape.value_or(Shape()));
        std::ranges::replace(shape, kFreeExtent, 0);
        return Tensor::zeros(declared.type.value_or(DataType::Float), shape);
    }
    Tensor whole = Tensor::zeros(parts[0].type, joined({std::ssize(parts)}, parts[0].shape()));
    std::byte* next = whole.bytes().data();
    for (const Tensor& part : parts) {
        if (part.shape() != parts[0].shape() || part.type != whole.type) {
            fail("a result changes from {} to {} between iterations", toString(parts[0].shape()),
                 toString(part.shape()));
        }
        copyBytes(next, part.bytes());
        next += part.bytes().size();
    }
    return whole;
}

std::vector<Tensor> LoopRunner::run(const std::vector<Tensor>& slots, Run& run) {
    const Node& node = *call_.node;
    return withContext(
        [&] { return node.label(); },
        [&] {
            const std::int64_t count = node.inputs[0] == kAbsent
                                           ? std::numeric_limits<std::int64_t>::max()
                                           : readScalar(call_.argument(node.inputs[0], slots), run);
            const bool conditional = node.inputs[1] != kAbsent;
            if (!conditional) requireIterationsLeft(count, run);
            std::vector<Tensor> state{conditional ? call_.argument(node.inputs[1], slots) : scalar(DataType::Bool, 1)};
            for (std::size_t i = 2; i < node.inputs.size(); ++i) state.push_back(call_.argument(node.inputs[i], slots));

            std::vector<std::vector<Tensor>> results(body_.outputs.size() - state.size());
            for (std::int64_t iteration = 0; iteration < count && (!conditional || readScalar(state[0], run) != 0);
                 ++iteration) {
                requireIterationsLeft(1, run);
                ++run.iterations;
                const auto given = [&](TensorId id) {
                    const auto input = std::ranges::find(body_.inputs, id) - body_.inputs.begin();
                    if (input == std::ssize(body_.inputs)) return call_.argument(id, slots);
                    return input == 0 ? scalar(DataType::Int64, iteration) : state[input - 1];
                };
                std::vector<Tensor> outputs = runner_.run(given, run, {Residence::Device});
                for (std::size_t i = 0; i < results.size(); ++i) {
                    // Moved to the heap, since a long loop would use up the pinned memory.
                    const Tensor result = run.readBack(outputs[state.size() + i]);
                    results[i].push_back(result.converted(result.type));
                }
                outputs.resize(state.size());
                state = std::move(outputs);
            }
            std::vector<Tensor> outputs(state.begin() + 1, state.end());
            for (std::size_t i = 0; i < results.size(); ++i)
                outputs.push_back(stack(results[i], body_.outputs[state.size() + i]));
            outputs.resize(node.outputs.size());
            return outputs;
        });
}

}  // namespace cv::dnn_cuda
