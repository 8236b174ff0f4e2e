#include "support/test_model.hpp"

#include <array>
#include <cmath>

#include <protozero/pbf_writer.hpp>

#include "onnx/import.hpp"
#include "support/checks.hpp"
#include "support/overloaded.hpp"

// The field numbers are spelled out from onnx.proto, and not shared with the importer that they test.
namespace cv::dnn_cuda::test {
namespace {

using protozero::pbf_writer;

int codeOf(DataType type) {
    constexpr std::array kCodes{9, 3, 5, 6, 7, 2, 4, 12, 13, 10, 16, 1, 11};
    return kCodes.at(static_cast<std::size_t>(type));
}

std::string tensorProto(const Name& name, const Tensor& tensor) {
    std::string bytes;
    pbf_writer proto(bytes);
    for (const std::int64_t extent : tensor.shape()) proto.add_int64(1, extent);
    proto.add_int32(2, codeOf(tensor.type));
    proto.add_string(8, name);
    proto.add_bytes(9, reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
    return bytes;
}

std::string message(int field, const std::string& content) {
    std::string bytes;
    pbf_writer(bytes).add_bytes(field, content);
    return bytes;
}

std::string number(int field, std::int64_t value) {
    std::string bytes;
    pbf_writer(bytes).add_int64(field, value);
    return bytes;
}

std::string attributeProto(const std::string& name, const TestAttributes::mapped_type& value) {
    return message(1, name) +
           std::visit(
               Overloaded{[](double real) {
                              std::string bytes;
                              pbf_writer(bytes).add_float(2, static_cast<float>(real));
                              return bytes + number(20, 1);
                          },
                          [](int integer) { return number(3, integer) + number(20, 2); },
                          [](const std::string& text) { return message(4, text) + number(20, 3); },
                          [](const Tensor& tensor) { return message(5, tensorProto("", tensor)) + number(20, 4); },
                          [](const Subgraph& graph) { return message(6, graph.bytes) + number(20, 5); },
                          [](const Ints& integers) {
                              std::string bytes;
                              for (const std::int64_t integer : integers) bytes += number(8, integer);
                              return bytes + number(20, 7);
                          }},
               value);
}

}  // namespace

Name TestModel::input(const Tensor& value) {
    Name name = newName("input");
    std::string dims;
    for (const std::int64_t extent : value.shape()) dims += message(1, number(1, extent));
    graph_ += message(11, message(1, name) + message(2, message(1, number(1, codeOf(value.type)) + message(2, dims))));
    inputs_.push_back(value);
    return name;
}

Name TestModel::input(const Shape& shape, DataType type) { return input(randomTensor(random_, type, shape)); }

Name TestModel::constant(const Tensor& value) {
    Name name = newName("constant");
    graph_ += message(5, tensorProto(name, value));
    return name;
}

Name TestModel::weights(const Shape& shape, double deviation, DataType type) {
    return constant(randomTensor(random_, type, shape, deviation));
}

Names TestModel::nodes(const std::string& op, const Names& inputs, const TestAttributes& attributes, int outputs) {
    std::string proto = message(3, nextName_.empty() ? newName("node") : "") + message(4, op);
    for (const Name& name : inputs) proto += message(1, name);
    Names names(outputs);
    for (Name& name : names) {
        name = nextName_.empty() ? newName("tensor") : std::exchange(nextName_, {});
        proto += message(2, name);
    }
    for (const auto& [name, value] : attributes) proto += message(5, attributeProto(name, value));
    graph_ += message(1, proto);
    return names;
}

Name TestModel::conv(const Name& x, const Shape& filter, TestAttributes attributes) {
    const auto depth = static_cast<double>(elementCount(std::span(filter).subspan(1)));
    attributes["kernel_shape"] = Ints(filter.begin() + 2, filter.end());
    return node("Conv", {x, weights(filter, 1 / std::sqrt(depth)), weights({filter[0]}, 0.5)}, attributes);
}

TestModel& TestModel::output(const Name& name, DataType type) {
    // OpenCV's importers insist on a type and a shape.
    graph_ += message(12, message(1, name) + message(2, message(1, number(1, codeOf(type)) + message(2, ""))));
    return *this;
}

std::string TestModel::bytes() const { return number(1, 8) + message(7, graph_) + message(8, number(2, opset_)); }

Session TestModel::open(const Settings& settings) const {
    Session session(std::make_shared<const Model>(onnx::importBytes(bytes())), settings);
    for (std::size_t i = 0; i < inputs_.size(); ++i) session.setInput(session.model().graph.inputs[i], inputs_[i]);
    return session;
}

std::vector<Tensor> TestModel::run(const Settings& settings) const {
    Session session = open(settings);
    return session.forward(session.model().graph.outputs);
}

Schedule TestModel::schedule(Precision precision, Optimizations optimizations) const {
    const Model model = onnx::importBytes(bytes());
    const Graph& graph = model.graph;
    const Frontier start = Frontier::start(graph, graph.inputs, graph.outputs);
    std::vector<TensorType> types;
    types.reserve(inputs_.size());
    for (const Tensor& input : inputs_) types.push_back({input.type, input.shape()});
    WeightFacts facts;
    const auto readSlot = [&](std::size_t slot) { return inputs_[slot]; };
    return optimize(lowerSegment({model, graph, graph.outputs, start, types, readSlot}).program, precision,
                    optimizations, facts);
}

Settings settingsFor(Executor executor, Precision precision) {
    Settings settings = Settings::fromEnvironment();
    settings.executor = executor;
    settings.precision = precision;
    return settings;
}

Settings plainReference() {
    Settings settings = settingsFor(Executor::Reference);
    settings.optimizations = Optimizations::none();
    return settings;
}

}  // namespace cv::dnn_cuda::test
