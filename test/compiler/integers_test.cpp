#include <algorithm>

#include "calibration/histogram.hpp"
#include "support/checks.hpp"
#include "support/quantized_cases.hpp"

namespace cv::dnn_cuda::test {
namespace {

std::ptrdiff_t integerProductsOf(const Schedule& schedule) {
    return std::ranges::count_if(
        schedule.steps, [](const Step& step) { return step.isProduct() && step.inputs[1].type == DataType::Int8; });
}

class QuantizedLayers : public testing::TestWithParam<LayerCase> {};

TEST_P(QuantizedLayers, MultiplyBytesWithAllThatFollowsFused) {
    for (const Precision precision : {Precision::Fp32, Precision::Fp16}) {
        const Schedule schedule = GetParam().model().schedule(precision);
        EXPECT_EQ(integerProductsOf(schedule), 1);
        EXPECT_TRUE(schedule.steps.back().isProduct());
    }
    EXPECT_EQ(integerProductsOf(
                  GetParam().model().schedule(Precision::Fp32, Optimizations::all().without(Optimization::Integers))),
              0);
}

INSTANTIATE_TEST_SUITE_P(All, QuantizedLayers, testing::ValuesIn(quantizedCases()), kByName);

TEST(Integers, NeverTravelAsSumsWhereTwoProductsMeet) {
    TestModel m;
    const auto rounded = [&](const Name& x) {
        return m.node("DequantizeLinear", {m.node("QuantizeLinear", {x, m.scalar(0.1)}), m.scalar(0.1)});
    };
    const Name x = rounded(m.input({1, 16, 4, 4}));
    const auto branch = [&](std::int64_t side) {
        const Name weights = m.node("Round", {m.weights({8, 16, side, side}, 9)});
        return rounded(m.node("Conv", {x, weights}, {{"pads", Ints(4, side / 2)}}));
    };
    const Name shortcut = branch(1);
    const Schedule schedule = m.output(m.node("Add", {shortcut, branch(3)})).schedule();
    EXPECT_EQ(integerProductsOf(schedule), 2);
    EXPECT_EQ(std::ranges::find_if(schedule.steps, &Step::isProduct)->output.type, DataType::UInt8);
}

TEST(Integers, AreNotTakenForWhatOnlyLooksQuantised) {
    for (const bool hasFloatWeights : {false, true}) {
        TestModel m;
        const Name pixels = m.node("Cast", {m.input({4, 16}, DataType::UInt8)}, {{"to", 1}});
        const Name x = m.node("Sub", {pixels, m.scalar(hasFloatWeights ? 1 : 0.5)});
        const Name weights = hasFloatWeights ? m.weights({16, 8}, 1) : m.node("Round", {m.weights({16, 8}, 9)});
        m.output(m.node("MatMul", {x, weights}));
        EXPECT_EQ(integerProductsOf(m.schedule()), 0);
    }
}

std::vector<float> normalValues(double deviation, unsigned seed) {
    std::mt19937 random(seed);
    return randomTensor(random, DataType::Float, {200000}, deviation).values<float>();
}

TEST(Histograms, ClipOutliersAndKeepTheBulk) {
    Histogram histogram;
    histogram.add(std::vector<float>(100));
    histogram.add(normalValues(0.01, 1));
    histogram.add(normalValues(1, 2));
    histogram.add(std::vector<float>{60});
    EXPECT_EQ(histogram.whole().highest, 60);
    EXPECT_GT(histogram.leastDivergent().highest, 3);
    EXPECT_LT(histogram.leastDivergent().highest, 15);
    EXPECT_LT(histogram.leastDivergent().lowest, -3);
}

TEST(Histograms, KeepAllOfAnEvenSpread) {
    std::vector<float> values(100000);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = 6e-5F * static_cast<float>(i);
    Histogram histogram;
    histogram.add(values);
    EXPECT_EQ(histogram.leastDivergent().lowest, 0);
    EXPECT_NEAR(histogram.leastDivergent().highest, 6, 0.01);
}

}  // namespace
}  // namespace cv::dnn_cuda::test
