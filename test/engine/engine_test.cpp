#include <set>
#include <thread>

#include "graph/profile.hpp"
#include "support/engines.hpp"

namespace cv::dnn_cuda::test {
namespace {

using Engines = EngineTest;

TEST_P(Engines, ListTheirBindings) {
    const Engine engine = engineOf(TwoHeads(), batchesUpTo(4));
    ASSERT_EQ(engine.bindings().size(), 3);
    const BindingInfo& input = engine.binding("");
    EXPECT_EQ(input.name, "input0");
    EXPECT_EQ(input.direction, Direction::Input);
    EXPECT_EQ(input.shape, (Shape{kFreeExtent, 3, 16, 16}));
    const BindingInfo& means = engine.binding("means");
    EXPECT_EQ(means.index, 2);
    EXPECT_EQ(means.direction, Direction::Output);
    EXPECT_EQ(means.type, DataType::Float);
    EXPECT_EQ(means.shape, (Shape{kFreeExtent, 16}));
    EXPECT_EQ(means.profile, (ShapeRange{{1, 16}, {2, 16}, {4, 16}}));

    const Report report = engine.report();
    EXPECT_GE(report.kernels.size(), 3);
    EXPECT_GT(report.activationBytes, sizeof(float) * 4 * 16 * 14 * 14);
    EXPECT_EQ(report.device >= 0, GetParam() == Executor::Gpu);
    EXPECT_EQ(engineOf(TwoHeads()).binding("map").shape, (Shape{1, 8, 12, 12}));
}

TEST_P(Engines, SupportTheShapesOfTheirProfileThatCanBeComputed) {
    TestModel m;
    m.output(m.nameNext("y").node("Reshape", {m.input({1, 4}), m.ints({-1, 4})}));
    const Engine engine = engineOf(m, {.shapes = {{"", {{1, 4}, {1, 8}, {1, 16}, {1, 2}}}}});
    EXPECT_TRUE(engine.supports({{"", {1, 12}}}));
    EXPECT_EQ(engine.outputShapes({{"input0", {1, 12}}}), (Shapes{{"y", {3, 4}}}));
    for (const Shape& shape : {Shape{1, 6}, Shape{1, 20}, Shape{2, 4}, Shape{8}})
        EXPECT_FALSE(engine.supports({{"", shape}}));
    EXPECT_TRUE(
        failsWith([&] { std::ignore = engine.supports({{"x", {1, 4}}}); }, {"no binding 'x'", "'input0', 'y'"}));
}

TEST_P(Engines, RunEveryShapeOfAWideProfile) {
    const TwoHeads m;
    for (const Precision precision : {Precision::Fp32, Precision::Fp16}) {
        const Engine engine = engineOf(m, {.precision = precision,
                                           .tuning = Tuning::Off,
                                           .shapes = {{"", {{1, 3, 5, 5}, {1, 3, 16, 16}, {2, 3, 24, 24}}}}});
        Context context(engine);
        for (const Shape& shape :
             {Shape{1, 3, 16, 16}, Shape{2, 3, 23, 7}, Shape{1, 3, 5, 24}, Shape{2, 3, 24, 24}, Shape{1, 3, 16, 16}}) {
            const Tensor input = randomFloats(shape);
            EXPECT_TRUE(isClose(runOn(context, engine, input), m.expected(input),
                                precision == Precision::Fp16 ? kFp16 : kFp32));
            EXPECT_EQ(context.shapeOf("means"), (Shape{shape[0], 16}));
        }
        EXPECT_FALSE(context.takeOverflow());
    }
}

TEST_P(Engines, AreSharedByThreads) {
    const TwoHeads m;
    const Engine engine =
        engineOf(m, {.tuning = Tuning::Off, .shapes = {{"", {{1, 3, 5, 5}, {1, 3, 8, 8}, {1, 3, 40, 40}}}}});
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (unsigned seed = 0; seed < 4; ++seed) {
        threads.emplace_back([&, seed] {
            std::mt19937 random(seed);
            Context context(engine);
            for (int frame = 0; frame < 12; ++frame) {
                const Tensor input = randomTensor(random, DataType::Float, {1, 3, 5 + frame, 7 + frame % 3});
                EXPECT_TRUE(isClose(runOn(context, engine, input), m.expected(input), kFp32));
            }
        });
    }
}

TEST_P(Engines, TakeAndGiveOtherTypesAndChannelsLast) {
    const TwoHeads m;
    std::mt19937 random(1);
    const Tensor pixels = randomTensor(random, DataType::UInt8, {2, 16, 16, 3});
    const Normalization normalization{{0.5, 0.25, 0.125}, {4}};
    std::vector<double> planar = pixels.withLayout({{2, 3, 16, 16}, {768, 1, 48, 3}}).values<double>();
    for (std::size_t i = 0; i < planar.size(); ++i) planar[i] = (planar[i] - 4) * normalization.scale[i / 256 % 3];
    const std::vector<Tensor> expected = m.expected(floats({2, 3, 16, 16}, planar));

    for (const DataType type : {DataType::UInt8, DataType::Half, DataType::Float}) {
        const Engine engine = engineOf(m, batchesUpTo(2),
                                       {.formats = {{"", {type, Channels::Last, normalization}},
                                                    {"map", {DataType::UInt8, Channels::Last, {{200}}}},
                                                    {"means", {DataType::Half}}}});
        EXPECT_EQ(engine.binding("").shape, (Shape{kFreeExtent, 16, 16, 3}));
        const std::vector<Tensor> results = runOn(engine, pixels.converted(type));
        EXPECT_TRUE(isClose(results[1], expected[1].converted(DataType::Half), kFp16));
        ASSERT_EQ(results[0].shape(), (Shape{2, 12, 12, 8}));
        const std::vector<double> levels = results[0].withLayout({{2, 8, 12, 12}, {1152, 1, 96, 8}}).values<double>();
        const std::vector<double> exact = expected[0].values<double>();
        for (std::size_t i = 0; i < exact.size(); ++i) ASSERT_NEAR(levels[i], std::max(200 * exact[i], 0.0), 0.51) << i;
    }
}

TEST_P(Engines, GiveOutputsWhoseShapeDependsOnData) {
    TestModel m;
    m.output(m.nameNext("y").node("NonZero", {m.input({4})}), DataType::Int64);
    const Engine engine = engineOf(m);
    EXPECT_EQ(engine.binding("y").shape, Shape(2, kFreeExtent));
    EXPECT_TRUE(engine.supports({{"", {4}}}));
    EXPECT_TRUE(failsWith([&] { std::ignore = engine.outputShapes({}); }, {"only a run"}));

    Context context(engine);
    const Tensor room = Tensor::zeros(DataType::Int64, Shape{3});
    EXPECT_TRUE(failsWith([&] { context.run({bindTensor("", floats({4}, {1, 1, 1, 1})), bindTensor("y", room)}); },
                          {"'y'", "[1, 4]", "[3]"}));
    context.run({bindTensor("", floats({4}, {0, 1, 0, 1})), bindTensor("y", room)});
    EXPECT_EQ(context.shapeOf("y"), (Shape{1, 2}));
    EXPECT_EQ(room.values<std::int64_t>(), (Ints{1, 3, 0}));
}

TEST_P(Engines, AskAnAllocatorForAnOutput) {
    TestModel m;
    m.output(m.nameNext("y").node("NonZero", {m.input({4})}));
    Context context(engineOf(m));
    const std::array<float, 4> input{0, 2, 0, 1};
    Tensor output;
    const auto allocate = [&](DataType type, const Shape& shape) {
        return (output = Tensor::zeros(type, shape)).storage.get();
    };
    context.run({{"", input.data(), {4}}, {"y", allocate}});
    EXPECT_EQ(output.shape(), (Shape{1, 2}));
    EXPECT_EQ(output.values<double>(), (std::vector<double>{1, 3}));
    EXPECT_TRUE(failsWith([&] { context.run({{"", allocate}, {"y", allocate}}); }, {"only an output"}));
}

TEST_P(Engines, ReportAnOverflowOfFp16) {
    TestModel m;
    const Name weights = m.constant(floats({1, 1}, {1000}));
    m.output(m.node("MatMul", {m.node("MatMul", {m.input({1, 1}), weights}), weights}));
    const Engine engine = engineOf(m, {.precision = Precision::Fp16});
    Context context(engine);
    runOn(context, engine, floats({1, 1}, {100}));
    EXPECT_TRUE(context.takeOverflow());
    EXPECT_TRUE(isClose(runOn(context, engine, floats({1, 1}, {1}))[0], floats({1, 1}, {1e6}), kFp16));
    EXPECT_FALSE(context.takeOverflow());
}

TEST_P(Engines, NameAWrongBindingAndWorkAfterwards) {
    const TwoHeads m;
    const Engine engine = engineOf(m, batchesUpTo(2));
    Context context(engine);
    const Tensor input = randomFloats({2, 3, 16, 16});
    const Tensor mapRoom = Tensor::zeros(DataType::Float, Shape{2, 8, 12, 12});
    const Tensor meansRoom = Tensor::zeros(DataType::Float, Shape{2, 16});
    const Binding x = bindTensor("", input);
    const Binding map = bindTensor("map", mapRoom);
    const Binding means = bindTensor("means", meansRoom);
    const std::pair<std::vector<Binding>, Names> cases[] = {
        {{x, map}, {"no binding for 'means'"}},
        {{x, map, means, bindTensor("Means", meansRoom)}, {"no binding 'Means'", "'means'"}},
        {{x, map, means, bindTensor("input0", input)}, {"'input0' is bound twice"}},
        {{{"", x.data, DataType::Half, x.shape}, map, means}, {"'input0'", "float16", "float32"}},
        {{{"", x.data, x.type, {3, 3, 16, 16}}, map, means},
         {"'input0'", "[3, 3, 16, 16]", "[1, 3, 16, 16] to [2, 3, 16, 16]"}},
        {{{"", nullptr, x.type, x.shape}, map, means}, {"'input0'", "null"}},
        {{{"", {Frame{x.data, 4, 4}}}, map, means}, {"'input0'", "not frames"}},
        {{x, map, {"means", means.data, means.type, {1, 16}}}, {"'means'", "[2, 16]", "[1, 16]"}},
        {{x, map, {"means", means.data, means.type, {-2, -16}}}, {"'means'"}},
        {{x, map, {"means", means.data, DataType::Int32, {2, 16}}}, {"'means'", "int32"}},
    };
    for (const auto& one : cases) {
        EXPECT_TRUE(failsWith([&] { context.run(one.first); }, one.second));
        EXPECT_TRUE(isClose(runOn(context, engine, input), m.expected(input), kFp32));
    }
}

TEST_P(Engines, NameWhatIsWrongWithTheirOptions) {
    const Shape shape{1, 3, 16, 16};
    const std::tuple<Options, Interface, Names> cases[] = {
        {{.shapes = {{"image", ShapeRange::only(shape)}}}, {}, {"no input 'image'"}},
        {{.shapes = {{"", {shape, {1, 3, 8, 8}, shape}}}}, {}, {"'input0'", "[1, 3, 8, 8] is not within"}},
        {{.shapes = {{"", {shape, shape, {1, 3}}}}}, {}, {"'input0'", "number of axes"}},
        {{.shapes = {{"", {shape, shape, shape, {1, 1, 0, 1}}}}}, {}, {"steps"}},
        {{.shapes = {{"", {{1, 2, 16, 16}, shape, shape}}}}, {}, {"min shapes", "Conv"}},
        {{}, {.formats = {{"nothing", {}}}}, {"'nothing'"}},
        {{}, {.formats = {{"", {.normalization = {{1, 2}}}}}}, {"'input0'", "2 numbers", "3 channels"}},
        {{}, {.modelChannels = Channels::Last, .frames = Preprocessing()}, {"'input0'", "modelChannels"}},
        {{}, {.boxes = BoxDecoding()}, {"no list of boxes"}},
        {{}, {.outputs = {"map", "map"}}, {"two bindings named 'map'"}},
    };
    for (const auto& one : cases)
        EXPECT_TRUE(failsWith([&] { std::ignore = engineOf(TwoHeads(), std::get<0>(one), std::get<1>(one)); },
                              std::get<2>(one)));
}

TEST_P(Engines, FillBatchBuffers) {
    const TwoHeads m;
    const Engine engine = engineOf(m, batchesUpTo(4), {.outputs = {"means"}});
    csl::BatchBuffer input({"input0", DataType::Float, {3, 16, 16}, 4, csl::Memory::Pageable});
    csl::BatchBuffer means({"means", DataType::Float, {16}, 4, csl::Memory::Pageable});
    Context context(engine);
    for (const std::int64_t size : {1, 3}) {
        const Tensor value = randomFloats({size, 3, 16, 16});
        std::ranges::copy(value.bytes(), static_cast<std::byte*>(input.data()));
        input.setBatchSize(size);
        context.run({input, means});
        EXPECT_TRUE(isClose(Tensor::borrow(DataType::Float, means.shape(), means.data()), m.expected(value)[1], kFp32));
    }
}

INSTANTIATE_ON_EACH_EXECUTOR(Engines);

TEST(Profiles, ListFewShapesAndDrawFromMany) {
    const Model model{.tensors = std::vector<TensorInfo>(2), .graph = {.inputs = {0, 1}}};
    const auto all = Profile(model, {{{1, 32}, {1, 64}, {3, 96}, {1, 32}}, ShapeRange::only({})}).list();
    ASSERT_TRUE(all);
    EXPECT_EQ(std::set(all.value().begin(), all.value().end()).size(), 9);

    const ShapeRange tokens{{1, 3}, {1, 9}, {8, 3000}, {1, 3}};
    const Profile wide(model, {tokens, tokens});
    EXPECT_FALSE(wide.list());
    std::minstd_rand random;
    for (int i = 0; i < 100; ++i) {
        const InputShapes shapes = wide.draw(random);
        EXPECT_NO_THROW(requireWithin(tokens, shapes[0], ""));
        EXPECT_EQ(shapes[0], shapes[1]);
    }
}

}  // namespace
}  // namespace cv::dnn_cuda::test
