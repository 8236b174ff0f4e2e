#pragma once

#include "support/gpu.hpp"
#include "support/test_model.hpp"

namespace cv::dnn_cuda::test {

/// Runs its tests on the host evaluator and on the GPU.
class OnEachExecutor : public testing::TestWithParam<Executor> {
protected:
    void SetUp() override {
        if (GetParam() == Executor::Gpu) {
            REQUIRE_GPU();
        }
    }
};

/// Sets the first input, and gives all outputs.
inline std::vector<Tensor> forward(Session& session, const Tensor& input) {
    session.setInput(session.model().graph.inputs[0], input);
    return session.forward(session.model().graph.outputs);
}

}  // namespace cv::dnn_cuda::test

#define INSTANTIATE_ON_EACH_EXECUTOR(suite)                                                  \
    INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(Executor::Reference, Executor::Gpu), \
                             [](const auto& info) { return info.param == Executor::Gpu ? "Gpu" : "Reference"; })
