#pragma once

#include <gtest/gtest.h>

#include "support/test_model.hpp"

namespace cv::dnn_cuda::test {

/// A model of a layer or a few, chosen to reach one path of one kernel.
struct LayerCase {
    const char* name;
    Name (*build)(TestModel& model);

    [[nodiscard]] TestModel model() const {
        TestModel model;
        return model.output(build(model));
    }
};

std::vector<LayerCase> layerCases();

/// Names the instances of a test by their cases.
inline constexpr auto kByName = [](const auto& info) { return std::string(info.param.name); };

}  // namespace cv::dnn_cuda::test
