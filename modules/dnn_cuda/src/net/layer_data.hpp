// All that we know of OpenCV's private types. Its public functions lose the ports and parameters of a Net's layers.
#pragma once

#include <set>
#include <vector>

#include <opencv2/dnn/dnn.hpp>

namespace cv::dnn_cuda {

/// How OpenCV's record of a layer starts, in every version from 4.6 to 5.0.
struct LayerData {
    static constexpr int kUnconnected = -1;
    struct Port {
        int layer;
        int index;
    };

    int id;
    String name;
    String type;
    int depth;
    dnn::LayerParams params;
    std::vector<Port> inputs;
    std::set<int> inputLayers;
    std::set<int> requiredOutputs;
};

/// Of the layer whose outputs are the Net's inputs. A Net of OpenCV 5's new engine has it too, but no others.
[[nodiscard]] LayerData& inputLayerData(const dnn::Net& net);

/// Fails if it disagrees with what OpenCV's public functions say.
[[nodiscard]] const LayerData& layerData(const dnn::Net& net, int id);

}  // namespace cv::dnn_cuda
