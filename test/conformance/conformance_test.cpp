#include <algorithm>
#include <atomic>
#include <cmath>
#include <iostream>

#include "onnx/import.hpp"
#include "onnx/tensor_reader.hpp"
#include "support/checks.hpp"
#include "support/fail.hpp"
#include "support/gpu.hpp"
#include "support/parallel.hpp"
#include "support/test_model.hpp"

// The cases that the onnx package ships. Each gives the stored outputs, or is refused as not supported.
namespace cv::dnn_cuda::test {
namespace {

namespace fs = std::filesystem;

struct Suite {
    const char* folder;
    int passing;  ///< so that none starts being refused unnoticed
};

std::vector<Tensor> readTensors(const fs::path& folder, std::string_view kind) {
    std::vector<Tensor> tensors;
    for (fs::path path; fs::exists(path = folder / fmt::format("{}_{}.pb", kind, tensors.size()));) {
        const Snapshot file = Snapshot::ofFile(path);
        tensors.push_back(onnx::TensorReader(file, std::nullopt).read(onnx::Message(file.bytes())));
    }
    return tensors;
}

/// With the tolerances of ONNX's own runner, and wider ones for 16-bit floats.
testing::AssertionResult conforms(const Tensor& actual, const Tensor& expected) {
    if (!isFloat(expected.type) || actual.type != expected.type || actual.shape() != expected.shape())
        return isClose(actual, expected, kExact);
    const bool coarse = sizeOf(expected.type) == 2;
    const std::vector<double> got = actual.values<double>();
    const std::vector<double> wanted = expected.values<double>();
    for (std::size_t i = 0; i < got.size(); ++i) {
        const double allowed = coarse ? 1e-3 + 1e-2 * std::abs(wanted[i]) : 1e-5 + 1e-3 * std::abs(wanted[i]);
        const bool near = std::isfinite(wanted[i]) && std::abs(got[i] - wanted[i]) <= allowed;
        if (!near && got[i] != wanted[i] && !(std::isnan(got[i]) && std::isnan(wanted[i]))) {
            return testing::AssertionFailure() << "element " << i << " is " << got[i] << ", expected " << wanted[i];
        }
    }
    return testing::AssertionSuccess();
}

/// onnx 1.21 stored the int8 results of QLinearMatMul wrapped around. Its specification saturates, as do we and
/// later versions of onnx, so where we give the lowest value the stored one says nothing.
Tensor correctedForWrapping(const Tensor& stored, const Tensor& actual) {
    Ints values = stored.values<std::int64_t>();
    const Ints ours = actual.values<std::int64_t>();
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (ours.at(i) == INT8_MIN && values[i] > 0) values[i] = INT8_MIN;
    }
    return Tensor::of(stored.type, stored.shape(), values);
}

/// False if it was refused.
bool runCase(const fs::path& folder, const Settings& settings) try {
    Session session(std::make_shared<const Model>(onnx::importFile(folder / "model.onnx")), settings);
    const Graph& graph = session.model().graph;
    const std::vector<Tensor> inputs = readTensors(folder / "test_data_set_0", "input");
    for (std::size_t i = 0; i < graph.inputs.size(); ++i) session.setInput(graph.inputs[i], inputs.at(i));
    const std::vector<Tensor> outputs = session.forward(graph.outputs);
    std::vector<Tensor> expected = readTensors(folder / "test_data_set_0", "output");
    if (graph.nodes[0].op == "QLinearMatMul") expected[0] = correctedForWrapping(expected[0], outputs[0]);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        EXPECT_TRUE(settings.precision == Precision::Fp16 ? isClose(outputs[i], expected.at(i), kFp16)
                                                          : conforms(outputs[i], expected.at(i)))
            << folder.filename() << ", output " << i;
    }
    return true;
} catch (const Error& error) {
    const std::string_view message = error.what();
    EXPECT_TRUE(message.contains("supported")) << message;
    if (settings.verbose) std::cout << fmt::format("refused {}: {}\n", folder.filename().string(), message);
    return false;
}

void runSuites(Executor executor, Precision precision) {
    const char* chosen = std::getenv("DNN_CUDA_ONNX_DATA");
    const fs::path data = chosen != nullptr ? chosen : ONNX_DATA;
    if (!fs::exists(data)) GTEST_SKIP() << "DNN_CUDA_ONNX_DATA must name the folder backend/test/data of onnx 1.21";
    Settings settings = settingsFor(executor, precision);
    settings.tuning = Tuning::Off;
    for (const Suite& suite : {Suite{"node", 1414}, {"pytorch-converted", 82}, {"pytorch-operator", 35}}) {
        const std::vector<fs::path> cases(fs::directory_iterator(data / suite.folder), {});
        std::atomic<int> passed = 0;
        parallelFor(cases.size(), [&](std::size_t i) { passed += runCase(cases[i], settings) ? 1 : 0; });
        EXPECT_GE(passed, suite.passing) << suite.folder;
        std::cout << fmt::format("{}: {} of {} run\n", suite.folder, passed.load(), cases.size());
    }
}

TEST(Conformance, OnTheEvaluator) { runSuites(Executor::Reference, Precision::Fp32); }

TEST(Conformance, OnTheEvaluatorInFp16) { runSuites(Executor::Reference, Precision::Fp16); }

using GpuConformance = GpuTest;

TEST_F(GpuConformance, InFp32) { runSuites(Executor::Gpu, Precision::Fp32); }

TEST_F(GpuConformance, InFp16) { runSuites(Executor::Gpu, Precision::Fp16); }

}  // namespace
}  // namespace cv::dnn_cuda::test
