#pragma once

#include "graph/profile.hpp"
#include "runtime/compiled_model.hpp"

namespace cv::dnn_cuda {

/// Floats are random from 0 to 1, and integers are 1.
[[nodiscard]] Tensor inventTensor(DataType type, const Shape& shape);

/// What running a model over its profile has shown.
struct Preparation {
    struct Output {
        DataType type = DataType::Float;
        ShapeRange range;
    };

    std::vector<Output> outputs;  ///< none if the made-up values led it astray
    bool dependsOnData = false;
    std::vector<KernelInfo> kernels;  ///< at the `opt` shapes

    // Enough for any shape of the profile.
    Footprint footprint;
    std::vector<std::size_t> inputBytes;
    std::size_t outputBytes = 0;
    std::size_t spareWeightBytes = 0;  ///< for the constants of the shapes that were not tried
};

struct Rehearsal {
    Request request;
    /// For each input, a host tensor with enough elements for any of its shapes.
    std::vector<Tensor> values;
    /// Where each input will come from. Those that are on the host are so at every shape.
    std::vector<Residence> residences;
    bool alsoFromHostAtOpt = false;
};

/// Plans, tunes and runs every shape of the profile. If there are too many, it draws shapes until they bring no new
/// kernel. The model must be able to compute `min`, `opt` and `max`.
[[nodiscard]] Preparation prepare(CompiledModel& model, Backend& backend, const Profile& profile,
                                  const Rehearsal& rehearsal);

}  // namespace cv::dnn_cuda
