#pragma once

#include <map>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "graph/schedule.hpp"
#include "runtime/session.hpp"

namespace cv::dnn_cuda::test {

using Name = std::string;
using Names = std::vector<Name>;

/// A serialised GraphProto.
struct Subgraph {
    std::string bytes;
};

using TestAttributes = std::map<std::string, std::variant<int, double, std::string, Ints, Tensor, Subgraph>>;

/// Writes a small ONNX model, and holds values for its inputs. Each method returns the name of what it made.
class TestModel {
public:
    /// The prefix keeps a subgraph's names apart from those around it.
    explicit TestModel(int opset = 17, std::string prefix = "") : opset_(opset), prefix_(std::move(prefix)) {}

    Name input(const Tensor& value);
    Name input(const Shape& shape, DataType type = DataType::Float);

    Name constant(const Tensor& value);
    Name scalar(double value, DataType type = DataType::Float) {
        return constant(Tensor::of(type, {}, std::vector{value}));
    }
    Name ints(const Ints& values) { return constant(Tensor::of(DataType::Int64, {std::ssize(values)}, values)); }
    Name weights(const Shape& shape, double deviation, DataType type = DataType::Float);

    Name node(const std::string& op, const Names& inputs, const TestAttributes& attributes = {}) {
        return nodes(op, inputs, attributes, 1)[0];
    }
    Names nodes(const std::string& op, const Names& inputs, const TestAttributes& attributes, int outputs);

    /// With a random filter and bias that keep values near 1.
    Name conv(const Name& x, const Shape& filter, TestAttributes attributes = {});

    /// The next node has no name of its own, and this one for its output.
    TestModel& nameNext(const Name& name) {
        nextName_ = name;
        return *this;
    }
    TestModel& output(const Name& name, DataType type = DataType::Float);

    [[nodiscard]] Subgraph graph() const { return {graph_}; }
    [[nodiscard]] std::string bytes() const;
    [[nodiscard]] const std::vector<Tensor>& inputs() const { return inputs_; }

    /// With the inputs set.
    [[nodiscard]] Session open(const Settings& settings) const;
    [[nodiscard]] std::vector<Tensor> run(const Settings& settings) const;

    /// Of a model whose shapes don't depend on its data.
    [[nodiscard]] Schedule schedule(Precision precision = Precision::Fp32,
                                    Optimizations optimizations = Optimizations::all()) const;

private:
    Name newName(std::string_view kind) { return prefix_ + std::string(kind) + std::to_string(count_++); }

    int opset_;
    std::string prefix_;
    int count_ = 0;
    Name nextName_;
    std::string graph_;
    std::vector<Tensor> inputs_;
    std::mt19937 random_{1};
};

/// The environment's settings, with these choices.
Settings settingsFor(Executor executor, Precision precision = Precision::Fp32);

/// The host evaluator on the program as it was lowered.
Settings plainReference();

}  // namespace cv::dnn_cuda::test
