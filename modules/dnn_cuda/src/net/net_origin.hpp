#pragma once

#include <exception>
#include <functional>
#include <variant>

#include "net/net_model.hpp"

namespace cv::dnn_cuda {

/// What a Net was read from, and whether that still describes it.
class NetOrigin {
public:
    /// The Net was read from this model. `cpuError` is set if OpenCV's own importer rejected it.
    void setOnnx(const dnn::Net& net, Model model, std::exception_ptr cpuError);
    /// The Net has the new engine, and this reads the same file for the classic one.
    void setClassicReader(const dnn::Net& net, std::function<dnn::Net()> read);
    [[nodiscard]] bool isKnown() const { return weightsAsRead_.has_value(); }

    void noteEdit() { edited_ = true; }
    /// Before each forward on the CPU, in which the layers write to their own public fields.
    void stopWatchingFields(const dnn::Net& net);
    /// The new engine's setParam.
    void replaceWeights(const std::string& tensor, int index, const Mat& blob);

    /// Null unless the Net was read from ONNX.
    [[nodiscard]] const Model* onnx() const { return onnx_.get(); }
    [[nodiscard]] const std::exception_ptr& cpuError() const { return cpuError_; }

    struct Translation {
        std::shared_ptr<const Model> model;
        bool isOfLayers = false;  ///< its inputs then go by number, and else by name
    };
    /// The model to run, or why there is none.
    [[nodiscard]] std::variant<Translation, std::string> translate(const dnn::Net& net, const GivenInputs& inputs);

private:
    void noteRead(const dnn::Net& net);
    [[nodiscard]] std::variant<Translation, std::string> translateNewEngine(const dnn::Net& net,
                                                                            const GivenInputs& inputs) const;

    std::shared_ptr<const Model> onnx_;
    std::exception_ptr cpuError_;
    std::function<dnn::Net()> readClassic_;
    std::optional<Digest> weightsAsRead_, fieldsAsRead_;
    bool edited_ = false;
};

}  // namespace cv::dnn_cuda
