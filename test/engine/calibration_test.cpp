#include <ranges>

#include "opencv2/dnn_cuda/calibrator.hpp"
#include "support/engines.hpp"

namespace cv::dnn_cuda::test {
namespace {

struct Wide : TestModel {
    Wide() {
        const Name stem = conv(input({2, 3, 12, 12}), {32, 3, 3, 3});
        const Name x = nameNext("features").node("Relu", {stem});
        const Name y = conv(x, {32, 32, 3, 3}, {{"pads", Ints(4, 1)}});
        output(conv(nameNext("sum").node("Add", {y, x}), {16, 32, 1, 1}));
    }
};

class Calibrations : public EngineTest {
protected:
    Calibration calibrate(CalibrationMethod method) {
        Calibrator calibrator(folder_.write("model.onnx", Wide().bytes()));
        for (int run = 0; run < 8; ++run) calibrator.add({bindTensor("", randomFloats({2, 3, 12, 12}))});
        return calibrator.finish(method);
    }

    TemporaryFolder folder_;
};

TEST_P(Calibrations, GiveAnEngineThatIsCloseToFp32AndCanBeSaved) {
    const Tensor input = randomFloats({2, 3, 12, 12});
    const std::vector<Tensor> expected = runOn(engineOf(Wide()), input);
    for (const CalibrationMethod method : {CalibrationMethod::Entropy, CalibrationMethod::MinMax}) {
        const Calibration calibration = calibrate(method);
        ASSERT_EQ(calibration.ranges.size(), 2);
        EXPECT_EQ(calibration.ranges.at("features").lowest, 0);
        EXPECT_LT(calibration.ranges.at("sum").lowest, 0);
        calibration.save(folder_.path() / "table");
        EXPECT_EQ(Calibration::load(folder_.path() / "table"), calibration);

        const Engine engine = engineOf(Wide(), {.precision = Precision::Int8, .calibration = calibration});
        const std::vector<Tensor> results = runOn(engine, input);
        EXPECT_TRUE(isClose(results, expected, {0.02, 0.5}));
        EXPECT_FALSE(isClose(results, expected, kFp16));
        EXPECT_EQ(engine.report().kernels.size(), 3);
        EXPECT_TRUE(isClose(runOn(Engine::deserialize(engine.serialize()), input), results, kExact));
    }
}

TEST_P(Calibrations, AlsoCoverWhatIsPooledAndTheEarlierOfTwoBranches) {
    TestModel m;
    const Name stem = m.conv(m.input({1, 3, 8, 8}), {16, 3, 3, 3});
    const Name features = m.nameNext("features").node("Relu", {stem});
    const Name x = m.nameNext("pooled").node("MaxPool", {features}, {{"kernel_shape", Ints{2, 2}}});
    const Name weights = m.weights({16, 16, 1, 1}, 0.2);
    const Name earlier = m.nameNext("earlier").node("Conv", {x, weights});
    m.output(m.node("Add", {m.conv(x, {16, 16, 1, 1}), earlier}));
    Calibrator calibrator(folder_.write("model.onnx", m.bytes()));
    calibrator.add({bindTensor("", randomFloats({1, 3, 8, 8}))});
    const Calibration calibration = calibrator.finish(CalibrationMethod::MinMax);
    const auto names = calibration.ranges | std::views::keys | std::ranges::to<std::vector>();
    EXPECT_EQ(names, (std::vector<std::string>{"earlier", "features", "pooled"}));
}

TEST_P(Calibrations, NameWhatIsWrong) {
    const auto build = [](const Calibration& calibration) {
        return [=] { engineOf(Wide(), {.precision = Precision::Int8, .calibration = calibration}); };
    };
    EXPECT_TRUE(failsWith(build({}), {"needs a calibration"}));
    EXPECT_TRUE(failsWith(build({{{"other", {0, 1}}}}), {"'other'", "another model"}));
    EXPECT_TRUE(failsWith(build({{{"sum", {0, 0}}}}), {"'sum'", "no steps"}));

    Calibrator calibrator(folder_.write("model.onnx", Wide().bytes()));
    const Tensor infinite = floats({1, 3, 3, 3}, std::vector<double>(27, HUGE_VAL));
    EXPECT_TRUE(failsWith([&] { calibrator.add({bindTensor("", infinite)}); }, {"can't calibrate", "inf"}));
    EXPECT_TRUE(failsWith([&] { std::ignore = calibrator.finish(); }, {"no input"}));
    EXPECT_TRUE(failsWith([&] { calibrator.addImages(folder_.path(), {}); }, {"no JPEG"}));
    std::ignore = folder_.write("cut.JPG", "\xff\xd8");
    EXPECT_TRUE(failsWith([&] { calibrator.addImages(folder_.path(), {}); }, {"can't read", "cut.JPG"}));
}

INSTANTIATE_ON_EACH_EXECUTOR(Calibrations);

TEST(CalibrationTables, OfVersion1Open) {
    const TemporaryFolder folder;
    const std::string table =
        "\xef\xbb\xbf{\"format\": \"dnn_cuda calibration\",\r\n\"version\": 1, \"ranges\": {\"é\": [-1.5, 2]}}";
    EXPECT_EQ(Calibration::load(folder.write("table.json", table)), (Calibration{{{"é", {-1.5, 2}}}}));
}

TEST(CalibrationTables, AreRefusedByName) {
    const TemporaryFolder folder;
    const std::string start = R"({"format": "dnn_cuda calibration", "version": )";
    for (const auto& [text, cause] :
         std::map<std::string, std::string>{{"", "damaged"},
                                            {"[1]", "no calibration"},
                                            {std::string(100000, '['), "no calibration"},
                                            {start + "2}", "version 2"},
                                            {start + R"(1, "ranges": {"x": [1]}})", "damaged"}}) {
        EXPECT_TRUE(
            failsWith([&] { std::ignore = Calibration::load(folder.write("table", text)); }, {"table'", cause}));
    }
}

}  // namespace
}  // namespace cv::dnn_cuda::test
