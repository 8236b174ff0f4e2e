// OpenCV's layers, one at a time. Its CPU backend is the reference.
#include <set>

#include "layers/layer_table.hpp"
#include "net/layer_forms.hpp"
#include "net/mat_bridge.hpp"
#include "net/net_fixture.hpp"
#include "net/net_model.hpp"
#include "runtime/compiled_model.hpp"
#include "support/kernel_sources.hpp"

namespace cv::dnn {
CV__DNN_INLINE_NS_BEGIN
/// Some builds export it, as conda-forge's does.
[[gnu::weak]] std::map<std::string, std::vector<LayerFactory::Constructor>>& getLayerFactoryImpl();
CV__DNN_INLINE_NS_END
}  // namespace cv::dnn

namespace cv::dnn_cuda::test {
namespace {

std::vector<Mat> resultsOf(dnn::Net& net) {
    std::vector<Mat> results;
    net.forward(results, "layer");
    return results;
}

class LayerForms : public testing::TestWithParam<LayerForm> {
protected:
    static void check(Executor executor) {
        dnn::Net cpu = netOf(GetParam());
        const std::vector<Mat> expected = resultsOf(cpu);
        dnn::Net net = openOn(executor, [] { return netOf(GetParam()); });
        EXPECT_TRUE(isClose(resultsOf(net), expected));
        net.setPreferableTarget(dnn::DNN_TARGET_CUDA_FP16);
        EXPECT_TRUE(isClose(resultsOf(net), expected, kFp16));
    }
};

TEST_P(LayerForms, AgreeOnTheEvaluator) { check(Executor::Reference); }

TEST_P(LayerForms, AgreeOnTheGpu) {
    REQUIRE_GPU();
    check(Executor::Gpu);
}

/// The evaluator, but it compiles the kernels of what it runs.
class CompilingBackend final : public Backend {
public:
    std::shared_ptr<Executable> load(Schedule schedule) override {
        expectKernelsCompile({schedule}, 90);
        return evaluator_->load(std::move(schedule));
    }
    std::unique_ptr<Queue> makeQueue() override { return evaluator_->makeQueue(); }
    [[nodiscard]] Report report() const override { return {}; }

private:
    std::unique_ptr<Backend> evaluator_ = makeReferenceBackend();
};

TEST_P(LayerForms, HaveKernelsThatCompile) {
    const std::vector<Mat> blobs = GetParam().inputs.empty() ? std::vector{randomBlob()} : GetParam().inputs;
    GivenInputs inputs;
    for (int i = 0; i < std::ssize(blobs); ++i)
        inputs[i] = {"input" + std::to_string(i), {viewOf(blobs[i]).type, viewOf(blobs[i]).shape()}};
    const auto model = std::make_shared<const Model>(modelOfLayers(netOf(GetParam()), inputs));
    const std::vector<TensorId>& outputs = model->graph.nodes[0].outputs;
    CompilingBackend backend;
    CompiledModel compiled(model, backend);
    const auto queue = backend.makeQueue();
    dnn_cuda::Run run{*queue};
    EXPECT_EQ(compiled.run(
                          {Precision::Fp16, {}, outputs}, [&](TensorId id) { return viewOf(blobs[id]); }, run)
                  .size(),
              outputs.size());
}

INSTANTIATE_TEST_SUITE_P(All, LayerForms, testing::ValuesIn(layerForms()),
                         [](const auto& info) { return info.param.type + "_" + std::to_string(info.index); });

TEST(LayerTable, HasNoTypeWithoutATest) {
    std::set<String> tested;
    for (const LayerForm& form : layerForms()) tested.insert(form.type);
    for (const LayerFamily& family : layerFamilies()) {
        if (family.types.data() == quantizedLayers().types.data()) continue;  // see QuantizedForms
        for (const LayerType& type : family.types) {
            const String name(type.name);
            EXPECT_EQ(tested.contains(name), dnn::LayerFactory::isLayerRegistered(name)) << name;
        }
    }
}

TEST(LayerTable, HasEveryRegisteredTypeOfFloats) {
    if (CV_VERSION_MAJOR >= 5) GTEST_SKIP() << "OpenCV 5 also registers the operators of its new engine";
    if (&dnn::getLayerFactoryImpl == nullptr) GTEST_SKIP() << "this OpenCV hides its list of types";
    for (const auto& [type, constructors] : dnn::getLayerFactoryImpl()) {
        EXPECT_TRUE(type.starts_with("DnnCuda") || findLayerType(type) != nullptr) << type;
    }
}

}  // namespace
}  // namespace cv::dnn_cuda::test
