#pragma once

#include <opencv2/dnn/dnn.hpp>

#include "layers/layer_description.hpp"
#include "ops/definition.hpp"
#include "ops/segment.hpp"

namespace cv::dnn_cuda {

/// With a seed, its numbers are the same in each forward. Without, they come from the thread's cv::theRNG.
inline constexpr std::string_view kNoiseType = "RandomNormalLike";

/// A layer of a Net as a node. OpenCV says what results it has. It is lowered if it has a description, and else its
/// own code runs on the CPU.
class NetLayer final : public Definition {
public:
    NetLayer(Ptr<dnn::Layer> instance, int requiredOutputs, std::optional<LayerDescription> description,
             DataType resultType = DataType::Float)
        : instance_(std::move(instance)),
          requiredOutputs_(requiredOutputs),
          description_(std::move(description)),
          resultType_(resultType) {}

    [[nodiscard]] std::vector<TensorType> resultsFor(const std::vector<TensorType>& inputs) const {
        return needsFor(inputs).outputs;
    }

    [[nodiscard]] const std::optional<LayerDescription>& description() const { return description_; }

    [[nodiscard]] bool isHostCode() const override { return !description_; }
    [[nodiscard]] Terms lower(const NodeContext& c) const override;
    [[nodiscard]] std::vector<Tensor> run(const std::vector<Tensor>& inputs) const override;

    /// The time that its code took since the last call.
    [[nodiscard]] std::int64_t takeTicks() const { return std::exchange(ticks_, 0); }

private:
    struct Needs {
        std::vector<TensorType> outputs, internals;
    };
    /// A layer may keep pointers into the Mats that it was finalised with.
    struct Mats {
        std::vector<TensorType> types;
        std::vector<Mat> inputs, outputs, internals;
    };

    [[nodiscard]] Needs needsFor(const std::vector<TensorType>& inputs) const;

    Ptr<dnn::Layer> instance_;
    int requiredOutputs_;
    std::optional<LayerDescription> description_;
    DataType resultType_;  ///< in OpenCV 4, where a layer does not say
    mutable std::optional<Mats> mats_;
    mutable std::int64_t ticks_ = 0;
};

}  // namespace cv::dnn_cuda
