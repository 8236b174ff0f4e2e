#include <algorithm>
#include <cmath>
#include <numbers>

#include "graph/index_space.hpp"
#include "support/checks.hpp"
#include "support/executors.hpp"

// The kinds of graph on which users have seen GPU backends go wrong, each in FP32 and FP16.
namespace cv::dnn_cuda::test {
namespace {

class ReportedFaults : public OnEachExecutor {
protected:
    static Settings settingsAt(Precision precision) {
        Settings settings = settingsFor(GetParam(), precision);
        settings.tuning = Tuning::Off;
        return settings;
    }

    static void expectResults(const TestModel& m, const std::vector<Tensor>& expected) {
        EXPECT_TRUE(isClose(m.run(settingsAt(Precision::Fp32)), expected, kFp32));
        EXPECT_TRUE(isClose(m.run(settingsAt(Precision::Fp16)), expected, kFp16));
    }
};

Tensor filled(const Shape& shape, double value) {
    return floats(shape, std::vector<double>(elementCount(shape), value));
}

Tensor counting(const Shape& shape, double first = 0) {
    std::vector<double> values(elementCount(shape));
    std::ranges::generate(values, [&] { return first++; });
    return floats(shape, values);
}

Tensor indices(const Shape& shape, const Ints& values) { return Tensor::of(DataType::Int64, shape, values); }

TEST_P(ReportedFaults, ConcatInPlace) {
    TestModel m;
    const Name boxes = m.node("Mul", {m.input(filled({1, 4, 8400}, 1)), m.constant(filled({1, 8400}, 8))});
    m.output(m.node("Concat", {boxes, m.node("Sigmoid", {m.input(filled({1, 80, 8400}, 0))})}, {{"axis", 1}}));
    std::vector<double> expected(4UL * 8400, 8);
    expected.resize(84UL * 8400, 0.5);
    expectResults(m, {floats({1, 84, 8400}, expected)});
}

TEST_P(ReportedFaults, AViewWithTwoReaders) {
    for (const bool computed : {false, true}) {
        TestModel m;
        const Name x = m.input({1, 8, 8, 8});
        const Names halves = m.nodes("Split", {computed ? m.conv(x, {8, 8, 1, 1}) : x}, {{"axis", 1}}, 2);
        const Name sum = m.node("Add", {m.conv(halves[1], {4, 4, 3, 3}, {{"pads", Ints(4, 1)}}), halves[1]});
        m.output(m.node("Concat", {halves[0], halves[1], sum}, {{"axis", 1}})).output(halves[1]);
        expectResults(m, m.run(plainReference()));
    }
}

std::vector<Shape> shapesOfOnesAndThrees() {
    std::vector<Shape> shapes{{1}, {3}};
    for (std::size_t i = 0; shapes[i].size() < 5; ++i) {
        shapes.push_back(joined(shapes[i], {1}));
        shapes.push_back(joined(shapes[i], {3}));
    }
    return shapes;
}

/// The elements of `counting(shape, 1)`, broadcast.
Ints broadcastCounting(const Shape& shape, const Shape& result) {
    const Shape aligned = joined(Shape(result.size() - shape.size(), 1), shape);
    return offsetsOf({result, Layout::contiguous(aligned).broadcastStrides(rankOf(result)), 1});
}

TEST_P(ReportedFaults, Broadcasting) {
    const std::vector<std::pair<std::string, std::function<double(double, double)>>> functions{
        {"Add", std::plus()}, {"Sub", std::minus()}, {"Mul", std::multiplies()}, {"Div", std::divides()}};
    TestModel m;
    std::map<Shape, Name> inputs;
    for (const Shape& shape : shapesOfOnesAndThrees()) inputs[shape] = m.input(counting(shape, 1));
    std::vector<Tensor> expected;
    for (const auto& [left, a] : inputs) {
        for (const auto& [right, b] : inputs) {
            const Shape shape = broadcastShapes(left, right);
            for (const auto& [op, function] : functions) {
                std::vector<double> values(elementCount(shape));
                std::ranges::transform(broadcastCounting(left, shape), broadcastCounting(right, shape), values.begin(),
                                       function);
                expected.push_back(floats(shape, values));
                m.output(m.node(op, {a, b}));
            }
        }
    }
    expectResults(m, expected);
}

TEST_P(ReportedFaults, FoldingAcrossAResidual) {
    for (const bool computed : {false, true}) {
        TestModel m;
        const Tensor one = filled({1, 1, 1, 1}, 1);
        const Name y = m.node("Conv", {m.input(one), m.constant(one), m.constant(filled({1}, 1))});
        const Name five = computed ? m.input(filled({1, 1, 1, 1}, 5)) : m.scalar(5);
        m.output(m.node("Add", {m.node("Mul", {m.node("Add", {y, five}), m.scalar(2)}), m.scalar(3)}));
        expectResults(m, {filled({1, 1, 1, 1}, 17)});
    }
}

TEST_P(ReportedFaults, SteppedSlices) {
    TestModel m;
    const Name x = m.input(counting({4, 4}));
    m.output(m.node("Slice", {x, m.ints({0, 0}), m.ints({4, INT64_MAX}), m.ints({0, 1}), m.ints({2, 2})}));
    m.output(m.node("Slice", {x, m.ints({-1, 9}), m.ints({INT64_MIN, -5}), m.ints({0, 1}), m.ints({-2, -3})}));
    expectResults(m, {floats({2, 2}, {0, 2, 8, 10}), floats({2, 2}, {15, 12, 7, 4})});
}

TEST_P(ReportedFaults, ResizeModes) {
    TestModel m;
    const Name x = m.input(floats({1, 2}, {0, 3}));
    for (const char* mode : {"half_pixel", "align_corners", "asymmetric"}) {
        m.output(m.node("Resize", {x, "", "", m.ints({1, 4})},
                        {{"mode", "linear"}, {"coordinate_transformation_mode", mode}}));
    }
    expectResults(m,
                  {floats({1, 4}, {0, 0.75, 2.25, 3}), floats({1, 4}, {0, 1, 2, 3}), floats({1, 4}, {0, 1.5, 3, 3})});
}

TEST_P(ReportedFaults, BatchedMatMul) {
    const auto product = [](const Shape& shape) {
        TestModel m;
        const Name x = m.input(shape);
        return m.output(m.node("MatMul", {x, m.weights({64, 32}, 0.1)}));
    };
    expectResults(product({128, 1, 64}),
                  {product({1, 128, 64}).run(plainReference())[0].withLayout(Layout::contiguous({128, 1, 32}))});
}

TEST_P(ReportedFaults, EachImageHasItsOwnGate) {
    std::vector<double> values;
    std::vector<double> gated;
    for (int plane = 0; plane < 4 * 72; ++plane) {
        const double value = plane / 64.0 - 2;
        values.insert(values.end(), 28UL * 28, value);
        gated.insert(gated.end(), 28UL * 28, value / (1 + std::exp(-value)));
    }
    TestModel m;
    const Name x = m.input(floats({4, 72, 28, 28}, values));
    m.output(m.node("Mul", {x, m.node("Sigmoid", {m.node("GlobalAveragePool", {x})})}));
    expectResults(m, {floats({4, 72, 28, 28}, gated)});
}

TestModel normAndGelu(bool spelledOut) {
    TestModel m(20);
    const Name x = m.input({1, 197, 768});
    const Name scale = m.weights({768}, 1);
    const Name bias = m.weights({768}, 1);
    if (!spelledOut) return m.output(m.node("Gelu", {m.node("LayerNormalization", {x, scale, bias})}));
    const auto mean = [&](const Name& of) { return m.node("ReduceMean", {of, m.ints({-1})}); };
    const Name centred = m.node("Sub", {x, mean(x)});
    const Name deviation =
        m.node("Sqrt", {m.node("Add", {mean(m.node("Pow", {centred, m.scalar(2)})), m.scalar(1e-5)})});
    const Name y = m.node("Add", {m.node("Mul", {m.node("Div", {centred, deviation}), scale}), bias});
    const Name twiceCdf =
        m.node("Add", {m.node("Erf", {m.node("Div", {y, m.scalar(std::numbers::sqrt2)})}), m.scalar(1)});
    return m.output(m.node("Mul", {m.node("Mul", {y, twiceCdf}), m.scalar(0.5)}));
}

TEST_P(ReportedFaults, DecomposedLayers) {
    const Schedule whole = normAndGelu(false).schedule();
    const Schedule spelledOut = normAndGelu(true).schedule();
    ASSERT_EQ(whole.steps.size(), 1);
    ASSERT_EQ(spelledOut.steps.size(), 1);
    EXPECT_EQ(whole.steps[0].expression.code, spelledOut.steps[0].expression.code);
    expectResults(normAndGelu(true), normAndGelu(false).run(plainReference()));
}

TEST_P(ReportedFaults, IntegersStayExactInFp16) {
    // Anchor a has its best score, a, in class a % 80.
    std::vector<double> scores(8400UL * 80, -1);
    for (std::size_t anchor = 0; anchor < 8400; ++anchor)
        scores[anchor * 80 + anchor % 80] = static_cast<double>(anchor);
    TestModel m;
    const Name x = m.input(floats({8400, 80}, scores));
    const Name anchors =
        m.nodes("TopK", {m.node("ReduceMax", {x}, {{"axes", Ints{1}}}), m.ints({300})}, {{"axis", 0}}, 2)[1];
    const Name chosen = m.node("GatherElements", {x, m.node("Tile", {anchors, m.ints({1, 80})})});
    const Name best = m.nodes("TopK", {m.node("Reshape", {chosen, m.ints({-1})}), m.ints({300})}, {}, 2)[1];
    const Name eighty = m.scalar(80, DataType::Int64);
    m.output(m.node("Gather", {anchors, m.node("Div", {best, eighty})})).output(m.node("Mod", {best, eighty}));
    Ints expectedAnchors;
    Ints classes;
    for (int anchor = 8399; anchor >= 8100; --anchor) {
        expectedAnchors.push_back(anchor);
        classes.push_back(anchor % 80);
    }
    expectResults(m, {indices({300, 1}, expectedAnchors), indices({300}, classes)});
}

TEST_P(ReportedFaults, NonMaxSuppression) {
    TestModel m;
    const Name boxes = m.input(floats({1, 3, 4}, {0, 0, 1, 1, 0, 0.1, 1, 1.1, 0, 5, 1, 6}));
    m.output(
        m.node("NonMaxSuppression", {boxes, m.input(floats({1, 1, 3}, {0.9, 0.8, 0.7})), m.ints({10}), m.scalar(0.5)}));
    expectResults(m, {indices({2, 3}, {0, 0, 0, 0, 0, 2})});

    TestModel many;
    const Names given{many.input({2, 2500, 4}), many.input({2, 3, 2500}), many.ints({150}), many.scalar(0.3),
                      many.scalar(0.1)};
    many.output(many.node("NonMaxSuppression", given));
    expectResults(many, many.run(plainReference()));
}

TEST_P(ReportedFaults, DynamicShapes) {
    TestModel m;
    const Name x = m.input({1, 8, 4, 6});
    const Name batch = m.node("Gather", {m.node("Shape", {x}), m.ints({0})});
    m.output(m.node("Reshape", {m.node("Transpose", {x}, {{"perm", Ints{0, 2, 3, 1}}}),
                                m.node("Concat", {batch, m.ints({-1, 4})}, {{"axis", 0}})}));
    for (const Precision precision : {Precision::Fp32, Precision::Fp16}) {
        Session session = m.open(settingsAt(precision));
        EXPECT_EQ(forward(session, counting({1, 8, 4, 6}))[0].shape(), (Shape{1, 48, 4}));
        const Ints channelsLast = offsetsOf({{2, 5, 3, 8}, {120, 3, 1, 15}});
        EXPECT_TRUE(isClose(forward(session, counting({2, 8, 5, 3}))[0],
                            Tensor::of(DataType::Float, {2, 30, 4}, channelsLast), kExact));
    }
}

TestModel twoBranches(std::int64_t batch) {
    TestModel m;
    for (int branch = 0; branch < 2; ++branch) {
        const Name y = m.node("Conv", {m.input({batch, 3, 6, 6}), m.constant(counting({4, 3, 1, 1}, -5.5))});
        const Name statistic = m.constant(counting({4}, 1));
        m.output(m.node("BatchNormalization", {y, m.constant(filled({4}, 0.1)), statistic, statistic, statistic}));
    }
    return m;
}

TEST_P(ReportedFaults, ChangingBatch) {
    for (const Precision precision : {Precision::Fp32, Precision::Fp16}) {
        Session session = twoBranches(1).open(settingsAt(precision));
        std::vector<std::shared_ptr<Executable>> plans;
        for (const int batch : {1, 2, 16, 32, 1}) {
            const TestModel fresh = twoBranches(batch);
            session.setInput(session.model().graph.inputs[1], fresh.inputs()[1]);
            EXPECT_TRUE(isClose(forward(session, fresh.inputs()[0]), fresh.run(settingsAt(precision)), kExact));
            plans.push_back(session.jobs().at(0).executable);
        }
        EXPECT_EQ(plans.front(), plans.back());
    }
}

TEST_P(ReportedFaults, EachOutputBelongsToItsOwnFrame) {
    TestModel m;
    const Name x = m.input({1});
    m.output(m.node("Neg", {x})).output(m.node("Expand", {x, m.ints({20000})})).output(m.node("Add", {x, x}));
    Session session = m.open(settingsAt(Precision::Fp16));
    float frame = 0;
    std::vector<std::vector<Tensor>> results;
    for (int count = 0; count < 1000; ++count) {
        frame = static_cast<float>(count);
        results.push_back(forward(session, Tensor::borrow(DataType::Float, {1}, &frame)));
    }
    for (int count = 0; count < 1000; ++count) {
        ASSERT_TRUE(identical(results[count][1], filled({20000}, count)) &&
                    identical(results[count][2], filled({1}, 2 * count)));
        ASSERT_EQ(results[count][0].values<double>()[0], -count);
    }
}

TEST_P(ReportedFaults, AShortcutWithFewerChannels) {
    TestModel m;
    const Name wide = m.input(filled({1, 8, 4, 4}, 1));
    m.output(
        m.node("Add", {wide, m.node("Pad", {m.input(filled({1, 4, 4, 4}, 2)), m.ints({0, 0, 0, 0, 0, 4, 0, 0})})}));
    expectResults(m, {floats({1, 8, 4, 4}, joined(std::vector<double>(64, 3), std::vector<double>(64, 1)))});
}

TEST_P(ReportedFaults, Quantisation) {
    TestModel m;
    const Name scale = m.scalar(0.5);
    const Name zero = m.scalar(0, DataType::Int8);
    m.output(m.node("DequantizeLinear",
                    {m.node("QuantizeLinear", {m.input(floats({3}, {0.25, 0.75, 100})), scale, zero}), scale, zero}));
    expectResults(m, {floats({3}, {0, 1, 63.5})});
}

INSTANTIATE_ON_EACH_EXECUTOR(ReportedFaults);

}  // namespace
}  // namespace cv::dnn_cuda::test
