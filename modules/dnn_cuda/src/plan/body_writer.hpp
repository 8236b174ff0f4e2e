#pragma once

#include <string>
#include <string_view>

#include "graph/index_space.hpp"
#include "plan/arguments.hpp"

namespace cv::dnn_cuda {

/// How a kernel walks a step: its loops, as `spaceOf` lays them out, and the vectors that a thread takes.
struct Walk {
    IndexSpace space;
    int vectorAxis = 0;
    int width = 1;  ///< divides the extent of that axis
};

/// A step's expression as the struct that kernels/body.cuh describes, and its members' values. The text holds
/// no size, no number and no name of the model.
struct Body {
    std::string text;
    Arguments arguments;
};

[[nodiscard]] Body writeBody(const Step& step, const Walk& walk);

/// As device code spells them.
[[nodiscard]] std::string_view deviceType(DataType type);
[[nodiscard]] std::string_view deviceCombiner(Opcode combiner);

}  // namespace cv::dnn_cuda
