#include <cmath>

#include "onnx/import.hpp"
#include "support/checks.hpp"
#include "support/executors.hpp"

namespace cv::dnn_cuda::test {
namespace {

using Sessions = OnEachExecutor;

TestModel twoConvolutions() {
    TestModel m;
    return m.output(m.conv(m.node("Relu", {m.conv(m.input({1, 3, 8, 8}), {16, 3, 3, 3})}), {8, 16, 3, 3}));
}

TEST_P(Sessions, FollowChangingShapesAndRepeatTheirBits) {
    const TestModel m = twoConvolutions();
    Session session = m.open(settingsFor(GetParam()));
    Session plain = m.open(plainReference());
    const std::vector<Tensor> first = forward(session, m.inputs()[0]);
    const auto firstPlan = session.jobs().at(0).executable;
    std::mt19937 random(1);
    for (const Shape& shape : {Shape{2, 3, 9, 7}, {1, 3, 70, 90}, {0, 3, 8, 8}, {1, 3, 5, 5}}) {
        const Tensor input = randomTensor(random, DataType::Float, shape);
        EXPECT_TRUE(isClose(forward(session, input), forward(plain, input), kFp32));
    }
    EXPECT_TRUE(isClose(forward(session, m.inputs()[0]), first, kExact));
    EXPECT_EQ(session.jobs().at(0).executable, firstPlan);
}

TEST_P(Sessions, NameTheNodeThatAShapeDoesNotSuitAndRecover) {
    const TestModel m = twoConvolutions();
    Session session = m.open(settingsFor(GetParam()));
    EXPECT_TRUE(failsWith([&] { forward(session, Tensor::zeros(DataType::Float, Shape{1, 4, 8, 8})); },
                          {"Conv 'node3'", "[1, 4, 8, 8]"}));
    EXPECT_TRUE(
        failsWith([&] { forward(session, Tensor::zeros(DataType::Float, Shape{1, 3, 3, 3})); }, {"does not fit"}));
    EXPECT_TRUE(isClose(forward(session, m.inputs()[0]), m.run(plainReference()), kFp32));
}

TEST_P(Sessions, NameAMissingInput) {
    Session session(std::make_shared<const Model>(onnx::importBytes(twoConvolutions().bytes())),
                    settingsFor(GetParam()));
    EXPECT_TRUE(failsWith([&] { session.forward(session.model().graph.outputs); }, {"'input0' has not been set"}));
}

/// x * 1000 * 0.001, with a sigmoid that would hide an infinity in between.
TestModel amplifier() {
    TestModel m;
    const Name loud = m.node("MatMul", {m.input({1, 1}), m.constant(floats({1, 1}, {1000}))});
    return m.output(m.node(
        "Sigmoid", {m.node("Sub", {m.node("MatMul", {loud, m.constant(floats({1, 1}, {0.001}))}), m.scalar(100)})}));
}

TEST_P(Sessions, FallBackToFp32OnOverflowAndWarnOnce) {
    Session session = amplifier().open(settingsFor(GetParam(), Precision::Fp16));
    testing::internal::CaptureStderr();
    for (int frame = 0; frame < 2; ++frame)
        EXPECT_TRUE(isClose(forward(session, floats({1, 1}, {100}))[0], floats({1, 1}, {0.5}), kFp32));
    const std::string warnings = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(warnings.contains("FP16"));
    EXPECT_EQ(warnings.find('\n'), warnings.size() - 1);
}

TEST_P(Sessions, StayInFp16AfterAFrameOfNan) {
    Session session = amplifier().open(settingsFor(GetParam(), Precision::Fp16));
    forward(session, floats({1, 1}, {1}));
    const auto halfPlan = session.jobs().at(0).executable;
    EXPECT_TRUE(isClose(forward(session, floats({1, 1}, {NAN}))[0], floats({1, 1}, {NAN}), kExact));
    forward(session, floats({1, 1}, {1}));
    EXPECT_EQ(session.jobs().at(0).executable, halfPlan);
}

TEST_P(Sessions, KeepAnInputWholeThatTheySendInFp16) {
    TestModel m;
    m.output(m.conv(m.input({1, 3, 301, 299}), {8, 3, 3, 3}, {{"strides", Ints{9, 9}}}));
    Session session = m.open(settingsFor(GetParam()));
    Session plain = m.open(plainReference());
    std::mt19937 random(1);
    for (const Precision precision : {Precision::Fp16, Precision::Fp16, Precision::Fp32, Precision::Fp16}) {
        const Tensor input = randomTensor(random, DataType::Float, m.inputs()[0].shape());
        const std::vector<Tensor> expected = forward(plain, input);
        session.setPrecision(precision);
        EXPECT_TRUE(isClose(forward(session, input), expected, precision == Precision::Fp16 ? kFp16 : kFp32));
        session.setPrecision(Precision::Fp32);
        if (random() % 2 == 0) {
            EXPECT_TRUE(isClose(session.forward(session.model().graph.outputs), expected, kFp32));
        }
    }
    const Tensor loud = randomTensor(random, DataType::Float, m.inputs()[0].shape(), 1e5);
    session.setPrecision(Precision::Fp16);
    testing::internal::CaptureStderr();
    EXPECT_TRUE(isClose(forward(session, loud), forward(plain, loud), kFp16));
    EXPECT_TRUE(testing::internal::GetCapturedStderr().contains("FP16"));
}

TEST_P(Sessions, KeepANanWithinItsWindowsAndItsGroup) {
    for (const double weight : {0.1, 1e-7}) {
        for (const auto& [channels, groups, window] : {std::array<std::int64_t, 3>{3, 1, 7}, {8, 2, 3}}) {
            const Shape filter{8, channels / groups, window, window};
            std::vector<double> pixels(channels * 16 * 16, 1);
            pixels[7 * 16 + 7] = NAN;
            TestModel m;
            m.output(m.node("Conv",
                            {m.input(floats({1, channels, 16, 16}, pixels)),
                             m.constant(floats(filter, std::vector(elementCount(filter), weight)))},
                            {{"strides", Ints{2, 2}}, {"group", static_cast<int>(groups)}}));
            EXPECT_TRUE(isClose(m.run(settingsFor(GetParam(), Precision::Fp16)), m.run(plainReference()), kFp16));
        }
    }
}

INSTANTIATE_ON_EACH_EXECUTOR(Sessions);

}  // namespace
}  // namespace cv::dnn_cuda::test
