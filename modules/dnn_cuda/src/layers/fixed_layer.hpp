#pragma once

#include "layers/layer_description.hpp"
#include "ops/definition.hpp"

namespace cv::dnn_cuda {

/// One of OpenCV's layers with the results that OpenCV gave it for a list of inputs. It needs OpenCV no more, so it
/// can be shared between threads, and saved.
class FixedLayer final : public Definition {
public:
    struct Signature {
        std::vector<TensorType> inputs, results;

        bool operator==(const Signature&) const = default;
    };

    FixedLayer(LayerDescription description, std::vector<Signature> signatures);

    [[nodiscard]] const LayerDescription& description() const { return description_; }
    [[nodiscard]] const std::vector<Signature>& signatures() const { return signatures_; }

    [[nodiscard]] Terms lower(const NodeContext& c) const override;

private:
    LayerDescription description_;
    std::vector<Signature> signatures_;
};

}  // namespace cv::dnn_cuda
