// OpenCV 5 has a new engine beside the classic one. Its Nets hold a graph that the importer has rewritten, with weights
// packed out of our reach. These functions hide the difference.
#pragma once

#include <opencv2/dnn/dnn.hpp>

#include "graph/model.hpp"

namespace cv::dnn_cuda {

[[nodiscard]] bool usesNewEngine(const dnn::Net& net);

struct TypedLayer {
    String type;
    Ptr<dnn::Layer> instance;
};

/// In the order of getLayerNames.
[[nodiscard]] std::vector<TypedLayer> layersOf(const dnn::Net& net);

struct InputName {
    int number = -1;  ///< negative if there is no such input
    std::string name;
};

[[nodiscard]] InputName findInput(const dnn::Net& net, const std::string& name);

/// What `forward` gives when it is given no name. Where it takes many results, that may be several.
[[nodiscard]] std::vector<String> defaultOutputs(const dnn::Net& net);

/// OpenCV's own enableFusion, but for the new engine: that has no use for it, and would drop its graph.
void setOpenCvsFusion(dnn::Net& net, bool fuses);

/// Hands the nodes of an ONNX model to the layers that a program has registered for them, in a Net of the new engine.
/// False if one has no node.
[[nodiscard]] bool adoptUsersLayers(const dnn::Net& net, Model& model);

}  // namespace cv::dnn_cuda
