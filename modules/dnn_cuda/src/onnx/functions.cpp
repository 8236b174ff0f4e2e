#include "onnx/functions.hpp"

#include "onnx/schema.hpp"
#include "support/limits.hpp"

namespace cv::dnn_cuda::onnx {
namespace {

struct Bulk {
    std::size_t nodes = 0;
    std::size_t inlinedBytes = 0;

    void add(const Bulk& more) {
        limits::kNodes.require(nodes += more.nodes);
        limits::kModelBytes.require(inlinedBytes += more.inlinedBytes);
    }
};

/// Looks into each function once, however often it is called.
class Scale {
public:
    explicit Scale(const Functions& functions) : functions_(functions) {}

    Bulk weigh(const Message& body, int nodeField, int depth) {
        limits::kNesting.require(depth);
        Bulk bulk;
        bulk.add({body.count(nodeField)});
        for (const Message& node : body.children(nodeField)) {
            if (const Message* function = functions_.calledBy(node)) bulk.add(weighCall(*function, depth + 1));
            bulk.add(weighGraphsOf(node.children(node_proto::kAttribute), depth + 1));
        }
        return bulk;
    }

private:
    Bulk weighGraphsOf(const std::vector<Message>& attributes, int depth) {
        Bulk bulk;
        for (const Message& attribute : attributes) {
            if (attribute.has(attribute_proto::kGraph))
                bulk.add(weigh(attribute.child(attribute_proto::kGraph), graph_proto::kNode, depth));
        }
        return bulk;
    }

    Bulk weighCall(const Message& function, int depth) {
        if (const auto known = calls_.find(&function); known != calls_.end()) return known->second;
        Bulk bulk = weigh(function, function_proto::kNode, depth);
        bulk.add(weighGraphsOf(function.children(function_proto::kDefaults), depth + 1));
        bulk.add({0, function.size()});
        return calls_[&function] = bulk;
    }

    const Functions& functions_;
    std::map<const Message*, Bulk> calls_;
};

}  // namespace

Functions::Functions(const Message& model) {
    using namespace function_proto;
    limits::kNodes.require(model.count(model_proto::kFunctions));
    for (const Message& function : model.children(model_proto::kFunctions))
        byName_.emplace(Name{function.bytes(kDomain), function.bytes(kName), function.bytes(kOverload)}, function);
    Scale(*this).weigh(model.child(model_proto::kGraph), graph_proto::kNode, 1);
}

const Message* Functions::calledBy(const Message& node) const {
    using namespace node_proto;
    if (byName_.empty()) return nullptr;
    const auto found = byName_.find({node.bytes(kDomain), node.bytes(kOpType), node.bytes(kOverload)});
    return found == byName_.end() ? nullptr : &found->second;
}

}  // namespace cv::dnn_cuda::onnx
