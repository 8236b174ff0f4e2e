#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/constant.hpp"

namespace cv::dnn_cuda {

/// An index into a Model's tensors, the same in all of its graphs.
using TensorId = int;

/// An optional input or output that is left out.
inline constexpr TensorId kAbsent = -1;

/// The type that ONNX numbers `code`. Fails on those that we don't compute with.
[[nodiscard]] DataType dataTypeOfCode(std::int64_t code);

struct Graph;
class Definition;

using Attribute = std::variant<std::int64_t, double, std::string, Ints, std::vector<double>, std::vector<std::string>,
                               Constant, std::shared_ptr<const Graph>>;

/// An operator with ONNX's meaning, at a version of its operator set.
struct Node {
    std::string op;  ///< outside ONNX's own domain, "domain.Name"
    int opset = 0;
    std::string name;
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    std::map<std::string, Attribute, std::less<>> attributes;
    std::vector<TensorId> captures;                ///< what its subgraphs read from outside
    std::shared_ptr<const Definition> definition;  ///< if set, it says what the node does, and `op` is only a name

    /// As in "Conv 'stem'".
    [[nodiscard]] std::string label() const { return op + " '" + name + "'"; }

    /// The inputs that are present, and the captures.
    [[nodiscard]] std::vector<TensorId> reads() const;

    [[nodiscard]] std::vector<const Graph*> subgraphs() const;

    /// Once it has its attributes.
    void findCaptures();
};

struct Graph {
    std::vector<TensorId> inputs;  ///< without those that have an initializer
    std::vector<TensorId> outputs;
    std::vector<std::pair<TensorId, Constant>> initializers;
    std::vector<Node> nodes;  ///< each after the nodes that it reads from
};

/// Puts each node after those that it reads from, and otherwise keeps their order. Fails on a cycle.
void sortNodes(Graph& graph);

/// Fails on too many nodes, or graphs that are nested too deeply.
void requireWithinLimits(const Graph& graph);

/// What the graph reads but does not define.
[[nodiscard]] std::vector<TensorId> freeTensorsOf(const Graph& graph);

struct TensorInfo {
    std::string name;
    std::optional<DataType> type;
    std::optional<Shape> shape;  ///< as declared, which is only advice
};

struct Model {
    std::string source;  ///< where it came from, for messages
    std::vector<TensorInfo> tensors;
    Graph graph;

    /// A tensor of the main graph.
    [[nodiscard]] std::optional<TensorId> findTensor(std::string_view name) const;
};

}  // namespace cv::dnn_cuda
