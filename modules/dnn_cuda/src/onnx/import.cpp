#include "onnx/import.hpp"

#include <algorithm>
#include <unordered_map>

#include "onnx/functions.hpp"
#include "onnx/schema.hpp"
#include "onnx/tensor_reader.hpp"
#include "support/arithmetic.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda::onnx {
namespace {

using Attributes = decltype(Node::attributes);

enum class AttributeType : std::uint8_t {
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Graph = 5,
    Floats = 6,
    Ints = 7,
    Strings = 8,
    SparseTensor = 11
};

bool isStandardDomain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

std::optional<int> standardOpset(const std::vector<Message>& imports) {
    for (const Message& import : imports) {
        if (isStandardDomain(import.bytes(opset_proto::kDomain)))
            return narrow<int>(import.integer(opset_proto::kVersion));
    }
    return std::nullopt;
}

/// The names of a graph or a function's body.
struct Scope {
    const Scope* outer = nullptr;  ///< null in a function, which sees only its arguments
    int opset = 0;
    int depth = 0;
    const Attributes* callAttributes = nullptr;
    std::unordered_map<std::string_view, TensorId> names;

    [[nodiscard]] TensorId resolve(std::string_view name) const {
        if (name.empty()) return kAbsent;
        for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
            if (const auto found = scope->names.find(name); found != scope->names.end()) return found->second;
        }
        fail("nothing defines the tensor '{}'", name);
    }

    [[nodiscard]] int depthWithin() const {
        limits::kNesting.require(depth + 1);
        return depth + 1;
    }
};

class Importer {
public:
    Importer(const Snapshot& file, std::optional<std::filesystem::path> folder)
        : root_(file.bytes()), tensors_(file, std::move(folder)), functions_(root_) {}

    Model run() && {
        if (!root_.has(model_proto::kGraph)) fail("it holds no graph: it is cut off, or not ONNX");
        if (!root_.has(model_proto::kOpsetImport)) fail("it names no operator set: it is cut off, or not ONNX");
        const Scope top{.opset = standardOpset(root_.children(model_proto::kOpsetImport)).value_or(1)};
        model_.graph = readGraph(root_.child(model_proto::kGraph), top);
        if (model_.graph.outputs.empty()) fail("it has no outputs");
        requireWithinLimits(model_.graph);
        return std::move(model_);
    }

private:
    TensorId define(Scope& scope, std::string_view name) {
        if (name.empty()) return kAbsent;
        const auto id = narrow<TensorId>(model_.tensors.size());
        if (!scope.names.emplace(name, id).second) fail("the tensor '{}' is defined twice", name);
        model_.tensors.push_back({std::string(name)});
        return id;
    }

    /// Takes a graph's input or output, with what it declares.
    TensorId declare(TensorId id, const Message& valueInfo) {
        using namespace type_proto;
        if (id == kAbsent) fail("an input or output has no name");
        TensorInfo& info = model_.tensors[id];
        const Message type = valueInfo.child(value_info_proto::kType);
        if (type.has(kSequence) || type.has(kMap) || type.has(kOptional)) {
            fail("'{}' is a sequence, map or optional, and only tensors are supported", info.name);
        }
        const Message tensor = type.child(kTensor);
        if (const std::int64_t code = tensor.integer(kElementType); code != 0) {
            info.type = withContext([&] { return fmt::format("tensor '{}'", info.name); },
                                    [&] { return dataTypeOfCode(code); });
        }
        if (!tensor.has(kShape)) return id;
        withContext([&] { return fmt::format("tensor '{}'", info.name); },
                    [&] { limits::kRank.require(tensor.child(kShape).count(shape_proto::kDim)); });
        Shape& shape = info.shape.emplace();
        for (const Message& dim : tensor.child(kShape).children(shape_proto::kDim)) {
            shape.push_back(dim.has(shape_proto::kDimValue) ? std::max(dim.integer(shape_proto::kDimValue), kFreeExtent)
                                                            : kFreeExtent);
        }
        return id;
    }

    Graph readGraph(const Message& proto, const Scope& outer) {
        using namespace graph_proto;
        Scope scope{&outer, outer.opset, outer.depthWithin(), outer.callAttributes};
        Graph graph;
        for (const Message& tensor : proto.children(kInitializer)) {
            graph.initializers.emplace_back(define(scope, tensor.bytes(tensor_proto::kName)), tensors_.read(tensor));
        }
        for (const Message& sparse : proto.children(kSparseInitializer)) {
            const std::string_view name = sparse.child(sparse_proto::kValues).bytes(tensor_proto::kName);
            graph.initializers.emplace_back(define(scope, name), tensors_.readSparse(sparse));
        }
        for (const Message& input : proto.children(kInput)) {
            const std::string_view name = input.bytes(value_info_proto::kName);
            if (!scope.names.contains(name)) graph.inputs.push_back(declare(define(scope, name), input));
        }
        readNodes(proto.children(kNode), scope, graph.nodes);
        for (const Message& output : proto.children(kOutput)) {
            graph.outputs.push_back(declare(scope.resolve(output.bytes(value_info_proto::kName)), output));
        }
        sortNodes(graph);
        return graph;
    }

    void readNodes(const std::vector<Message>& protos, Scope& scope, std::vector<Node>& nodes) {
        using namespace node_proto;
        // All outputs first, since some exporters leave the nodes unsorted.
        for (const Message& proto : protos) {
            for (const std::string_view name : proto.allBytes(kOutput)) define(scope, name);
        }
        for (const Message& proto : protos) {
            const std::string_view domain = proto.bytes(kDomain);
            Node node{proto.text(kOpType), scope.opset, proto.text(kName)};
            if (!isStandardDomain(domain)) node.op = fmt::format("{}.{}", domain, node.op);
            if (node.name.empty() && proto.has(kOutput)) node.name = proto.allBytes(kOutput)[0];
            withContext([&] { return node.label(); }, [&] { connect(node, proto, scope); });

            if (const Message* function = functions_.calledBy(proto)) {
                inlineCall(node, *function, scope, nodes);
            } else {
                nodes.push_back(std::move(node));
            }
        }
    }

    void connect(Node& node, const Message& proto, const Scope& scope) {
        for (const auto name : proto.allBytes(node_proto::kInput)) node.inputs.push_back(scope.resolve(name));
        for (const auto name : proto.allBytes(node_proto::kOutput)) node.outputs.push_back(scope.resolve(name));
        readAttributes(proto.children(node_proto::kAttribute), scope, node.attributes);
        node.findCaptures();
    }

    void inlineCall(Node& call, const Message& function, const Scope& caller, std::vector<Node>& nodes) {
        using namespace function_proto;
        Scope scope{nullptr, standardOpset(function.children(kOpsetImport)).value_or(caller.opset),
                    caller.depthWithin(), &call.attributes};
        readAttributes(function.children(kDefaults), scope, call.attributes);
        const auto parameters = function.allBytes(kInput);
        const auto results = function.allBytes(kOutput);
        if (call.inputs.size() > parameters.size() || call.outputs.size() > results.size()) {
            fail("{} has more inputs or outputs than its function", call.label());
        }
        call.inputs.resize(parameters.size(), kAbsent);
        for (std::size_t i = 0; i < parameters.size(); ++i) scope.names[parameters[i]] = call.inputs[i];
        readNodes(function.children(kNode), scope, nodes);
        for (std::size_t i = 0; i < call.outputs.size(); ++i) {
            nodes.push_back({"Identity", scope.opset, call.name, {scope.resolve(results[i])}, {call.outputs[i]}});
        }
    }

    /// Attributes that are already there stay.
    void readAttributes(const std::vector<Message>& protos, const Scope& scope, Attributes& attributes) {
        using namespace attribute_proto;
        for (const Message& proto : protos) {
            if (proto.bytes(kReference).empty()) {
                attributes.emplace(proto.text(kName), readAttribute(proto, scope));
            } else if (scope.callAttributes != nullptr) {
                const auto given = scope.callAttributes->find(proto.bytes(kReference));
                if (given != scope.callAttributes->end()) attributes.emplace(proto.text(kName), given->second);
            }
        }
    }

    Attribute readAttribute(const Message& proto, const Scope& scope) {
        using namespace attribute_proto;
        const auto reals = [&](int field) {
            const std::vector<float> values = proto.floats<float>(field);
            return std::vector<double>(values.begin(), values.end());
        };
        switch (static_cast<AttributeType>(narrow<std::uint8_t>(proto.integer(kType)))) {
            case AttributeType::Float: return joined({0.0}, reals(kFloat)).back();
            case AttributeType::Int: return proto.integer(kInt);
            case AttributeType::String: return proto.text(kString);
            case AttributeType::Tensor: return Constant(tensors_.read(proto.child(kTensor)));
            case AttributeType::SparseTensor: return Constant(tensors_.readSparse(proto.child(kSparseTensor)));
            case AttributeType::Graph: return std::make_shared<const Graph>(readGraph(proto.child(kGraph), scope));
            case AttributeType::Floats: return reals(kFloats);
            case AttributeType::Ints: return proto.integers(kInts);
            case AttributeType::Strings: {
                const auto strings = proto.allBytes(kStrings);
                return std::vector<std::string>(strings.begin(), strings.end());
            }
        }
        fail("the attribute '{}' has the unsupported type {}", proto.bytes(kName), proto.integer(kType));
    }

    Message root_;
    TensorReader tensors_;
    Functions functions_;
    Model model_;
};

}  // namespace

Source Source::ofFile(const std::filesystem::path& path) {
    return {Snapshot::ofFile(path, limits::kModelBytes), fmt::format("'{}'", path.string()),
            std::filesystem::absolute(path).parent_path()};
}

Source Source::ofBytes(std::string_view bytes) { return {Snapshot(bytes), "the model in memory", std::nullopt}; }

bool Source::hasExternalData() const try {
    const auto initializers = Message(content.bytes()).child(model_proto::kGraph).children(graph_proto::kInitializer);
    return std::ranges::any_of(initializers,
                               [](const Message& tensor) { return tensor.integer(tensor_proto::kDataLocation) != 0; });
} catch (const Error&) {
    return false;
}

Model importModel(const Source& source) {
    Model model = withContext([&] { return "can't import " + source.name; },
                              [&] { return Importer(source.content, source.folder).run(); });
    model.source = source.name;
    return model;
}

}  // namespace cv::dnn_cuda::onnx
