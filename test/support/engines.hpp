#pragma once

#include "opencv2/dnn_cuda/context.hpp"
#include "support/checks.hpp"
#include "support/executors.hpp"

namespace cv::dnn_cuda::test {

inline Engine engineOf(const TestModel& model, const Options& options = {}, const Interface& interface = {}) {
    const std::string bytes = model.bytes();
    return Engine::fromBytes(std::as_bytes(std::span(bytes)), options, interface);
}

inline Binding bindTensor(const Name& name, const Tensor& tensor) {
    return {name, tensor.bytes().data(), tensor.type, tensor.shape()};
}

/// Runs an engine of one input on the host's memory, and gives all outputs.
inline std::vector<Tensor> runOn(Context& context, const Engine& engine, const Tensor& input) {
    std::vector<Binding> bindings{bindTensor("", input)};
    std::vector<Tensor> outputs;
    const Shapes shapes = engine.outputShapes({{"", input.shape()}});
    for (const BindingInfo& info : std::span(engine.bindings()).subspan(1))
        bindings.push_back(bindTensor(info.name, outputs.emplace_back(Tensor::zeros(info.type, shapes.at(info.name)))));
    context.run(bindings);
    return outputs;
}

inline std::vector<Tensor> runOn(const Engine& engine, const Tensor& input) {
    Context context(engine);
    return runOn(context, engine, input);
}

/// A picture-sized result, and a small one.
struct TwoHeads : TestModel {
    TwoHeads() {
        const Name x = node("Relu", {conv(input({1, 3, 16, 16}), {16, 3, 3, 3})});
        const Name features = conv(x, {8, 16, 3, 3});
        const Name pooled = node("GlobalAveragePool", {x});
        output(nameNext("map").node("Tanh", {features}));
        output(nameNext("means").node("Flatten", {pooled}));
    }

    [[nodiscard]] std::vector<Tensor> expected(const Tensor& value) const {
        Session session = open(plainReference());
        return forward(session, value);
    }
};

/// Its engines run on the GPU, and on the host evaluator.
class EngineTest : public OnEachExecutor {
protected:
    Tensor randomFloats(const Shape& shape) { return randomTensor(random_, DataType::Float, shape); }

private:
    ScopedVariable force_{"DNN_CUDA_FORCE", GetParam() == Executor::Gpu ? "" : "reference"};
    std::mt19937 random_{1};
};

inline Options batchesUpTo(std::int64_t most, Precision precision = Precision::Fp32) {
    return {.precision = precision,
            .tuning = Tuning::Off,
            .shapes = {{"", {{1, 3, 16, 16}, {2, 3, 16, 16}, {most, 3, 16, 16}}}}};
}

}  // namespace cv::dnn_cuda::test
