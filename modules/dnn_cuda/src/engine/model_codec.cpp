#include "engine/codec.hpp"
#include "layers/fixed_layer.hpp"
#include "support/overloaded.hpp"

namespace cv::dnn_cuda {
namespace {

template <class Range, class Encode>
Json encodeEach(const Range& items, const Encode& encode) {
    Json list = Json::array();
    for (const auto& item : items) list.push_back(encode(item));
    return list;
}

template <class Decode>
auto decodeEach(const Json& list, const Decode& decode) {
    std::vector<decltype(decode(list))> items;
    items.reserve(list.size());
    for (const Json& item : list) items.push_back(decode(item));
    return items;
}

Json encodeTensorType(const TensorType& type) { return {{"type", nameOf(type.type)}, {"shape", type.shape}}; }

TensorType decodeTensorType(const Json& json) {
    TensorType type{decodeType(json.at("type")), json.at("shape")};
    requireWithinLimits(type.shape);
    return type;
}

/// A value of a variant is an object whose one key names its kind.
Json tagged(const char* kind, Json value) { return Json::object({{kind, std::move(value)}}); }

class Encoder {
public:
    explicit Encoder(BlobList& blobs) : blobs_(blobs) {}

    Json graph(const Graph& graph) {
        const auto initializer = [&](const auto& entry) {
            return Json{{"id", entry.first}, {"value", constant(entry.second)}};
        };
        return {{"inputs", graph.inputs},
                {"outputs", graph.outputs},
                {"initializers", encodeEach(graph.initializers, initializer)},
                {"nodes", encodeEach(graph.nodes, [&](const Node& one) { return node(one); })}};
    }

private:
    Json constant(const Constant& value) {
        Json json = encodeTensorType({value.type(), value.shape()});
        json["blob"] = blobs_.add(value.tensor());
        return json;
    }

    auto taggers() {
        return Overloaded{
            [](std::int64_t value) { return tagged("int", value); },
            [](double value) { return tagged("float", value); },
            [](const std::string& value) { return tagged("string", value); },
            [](const Ints& value) { return tagged("ints", value); },
            [](const std::vector<double>& value) { return tagged("floats", value); },
            [](const std::vector<std::string>& value) { return tagged("strings", value); },
            [this](const Constant& value) { return tagged("tensor", constant(value)); },
            [this](const std::shared_ptr<const Graph>& value) -> Json { return tagged("graph", graph(*value)); }};
    }

    template <class Map>
    Json attributes(const Map& values) {
        Json json = Json::object();
        for (const auto& [name, value] : values) json[name] = std::visit(taggers(), value);
        return json;
    }

    Json layer(const FixedLayer& fixed) {
        const LayerDescription& description = fixed.description();
        const auto signature = [](const FixedLayer::Signature& one) {
            return Json{{"inputs", encodeEach(one.inputs, encodeTensorType)},
                        {"results", encodeEach(one.results, encodeTensorType)}};
        };
        return {{"type", description.type},
                {"parameters", attributes(description.parameters)},
                {"blobs", encodeEach(description.blobs, [&](const Constant& blob) { return constant(blob); })},
                {"signatures", encodeEach(fixed.signatures(), signature)}};
    }

    Json node(const Node& node) {
        Json json{{"op", node.op},
                  {"opset", node.opset},
                  {"name", node.name},
                  {"inputs", node.inputs},
                  {"outputs", node.outputs},
                  {"captures", node.captures},
                  {"attributes", attributes(node.attributes)}};
        if (!node.definition) return json;
        const auto* fixed = dynamic_cast<const FixedLayer*>(node.definition.get());
        if (fixed == nullptr) fail("{} needs code from outside this library, which a file can't hold", node.label());
        json["layer"] = layer(*fixed);
        return json;
    }

    BlobList& blobs_;
};

class Decoder {
public:
    Decoder(const BlobList& blobs, std::size_t tensorCount) : blobs_(blobs), tensorCount_(tensorCount) {}

    [[nodiscard]] Graph graph(const Json& json) const {
        const auto initializer = [&](const Json& entry) {
            return std::pair(id(entry.at("id"), 0), constant(entry.at("value")));
        };
        Graph graph{ids(json.at("inputs"), 0), ids(json.at("outputs"), 0),
                    decodeEach(json.at("initializers"), initializer),
                    decodeEach(json.at("nodes"), [&](const Json& one) { return node(one); })};
        sortNodes(graph);
        return graph;
    }

private:
    [[nodiscard]] TensorId id(const Json& json, TensorId lowest) const {
        const TensorId id = json;
        if (id < lowest || std::cmp_greater_equal(id, tensorCount_)) fail("there is no tensor {}", id);
        return id;
    }

    [[nodiscard]] std::vector<TensorId> ids(const Json& json, TensorId lowest) const {
        return decodeEach(json, [&](const Json& one) { return id(one, lowest); });
    }

    [[nodiscard]] Constant constant(const Json& json) const {
        const TensorType type = decodeTensorType(json);
        const Tensor& blob = blobs_.at(json.at("blob"));
        if (checkedProduct(elementCount(type.shape), narrow<std::int64_t>(sizeOf(type.type))) != blob.count())
            fail("{} bytes are no {} tensor of {}", blob.count(), nameOf(type.type), toString(type.shape));
        return Constant(Tensor{type.type, Layout::contiguous(type.shape), blob.storage});
    }

    [[nodiscard]] Attribute attribute(const Json& json) const {
        if (json.contains("int")) return json["int"].get<std::int64_t>();
        if (json.contains("float")) return json["float"].get<double>();
        if (json.contains("string")) return json["string"].get<std::string>();
        if (json.contains("ints")) return json["ints"].get<Ints>();
        if (json.contains("floats")) return json["floats"].get<std::vector<double>>();
        if (json.contains("strings")) return json["strings"].get<std::vector<std::string>>();
        if (json.contains("tensor")) return constant(json["tensor"]);
        return std::make_shared<const Graph>(graph(json.at("graph")));
    }

    [[nodiscard]] std::shared_ptr<const Definition> layer(const Json& json) const {
        LayerDescription description{
            json.at("type"), {}, decodeEach(json.at("blobs"), [&](const Json& blob) { return constant(blob); })};
        for (const auto& [name, value] : json.at("parameters").items()) {
            description.parameters[name] =
                value.contains("strings")
                    ? LayerDescription::Parameter(value["strings"].get<std::vector<std::string>>())
                    : value.at("floats").get<std::vector<double>>();
        }
        const auto signature = [](const Json& one) {
            return FixedLayer::Signature{decodeEach(one.at("inputs"), decodeTensorType),
                                         decodeEach(one.at("results"), decodeTensorType)};
        };
        return std::make_shared<FixedLayer>(std::move(description), decodeEach(json.at("signatures"), signature));
    }

    [[nodiscard]] Node node(const Json& json) const {
        Node node{json.at("op"),
                  json.at("opset"),
                  json.at("name"),
                  ids(json.at("inputs"), kAbsent),
                  ids(json.at("outputs"), kAbsent),
                  {},
                  {},
                  json.contains("layer") ? layer(json["layer"]) : nullptr};
        for (const auto& [name, value] : json.at("attributes").items()) node.attributes.emplace(name, attribute(value));
        node.findCaptures();
        return node;
    }

    const BlobList& blobs_;
    std::size_t tensorCount_;
};

}  // namespace

DataType decodeType(const Json& json) { return typeNamed(json.get<std::string>()); }

Json encodeModel(const Model& model, BlobList& blobs) {
    const auto tensor = [](const TensorInfo& info) {
        return Json{{"name", info.name},
                    {"type", encodeOptional(info.type, encodeType)},
                    {"shape", encodeOptional(info.shape, std::identity())}};
    };
    return {{"tensors", encodeEach(model.tensors, tensor)}, {"graph", Encoder(blobs).graph(model.graph)}};
}

Model decodeModel(const Json& json, const BlobList& blobs) {
    const auto tensor = [](const Json& info) {
        return TensorInfo{info.at("name"), decodeOptional(info.at("type"), decodeType),
                          decodeOptional(info.at("shape"), [](const Json& shape) { return shape.get<Shape>(); })};
    };
    Model model{.tensors = decodeEach(json.at("tensors"), tensor)};
    model.graph = Decoder(blobs, model.tensors.size()).graph(json.at("graph"));
    requireWithinLimits(model.graph);
    if (const std::vector<TensorId> missing = freeTensorsOf(model.graph); !missing.empty())
        fail("nothing defines the tensor '{}'", model.tensors[missing[0]].name);
    return model;
}

}  // namespace cv::dnn_cuda
