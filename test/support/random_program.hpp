#pragma once

#include "graph/program.hpp"

namespace cv::dnn_cuda::test {

/// A program of views, concats, broadcasts, products and reductions on odd sizes, whose values have several readers.
struct RandomProgram {
    explicit RandomProgram(unsigned seed);

    /// Op by op, each into a tensor of its own: no pass and no memory plan takes part.
    [[nodiscard]] std::vector<Tensor> evaluatePlainly() const;

    Program program;
    std::vector<Tensor> inputs;
};

}  // namespace cv::dnn_cuda::test
