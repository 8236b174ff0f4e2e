#include <cmath>

#include "support/checks.hpp"
#include "support/executors.hpp"

// Values that a careless kernel would turn into an address, or a trap.
namespace cv::dnn_cuda::test {
namespace {

using Values = OnEachExecutor;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor longs(Shape shape, const Ints& values) { return Tensor::of(DataType::Int64, std::move(shape), values); }

TEST_P(Values, ComputedIndicesNeverLeaveTheTensor) {
    TestModel m;
    const Name at = m.input(longs({3}, {INT64_MAX, -1, INT64_MIN}));
    const Name x = m.input(floats({4}, {1, 2, 3, 4}));
    const Name updates = m.constant(floats({3}, {7, 8, 9}));
    const Name rows = m.node("Unsqueeze", {at, m.ints({1})});
    m.output(m.node("Gather", {x, at})).output(m.node("GatherElements", {x, at})).output(m.node("GatherND", {x, rows}));
    m.output(m.node("ScatterElements", {x, at, updates})).output(m.node("ScatterND", {x, rows, updates}));
    const Tensor gathered = floats({3}, {4, 4, 1});
    const Tensor scattered = floats({4}, {1, 2, 3, 8});
    EXPECT_TRUE(isClose(m.run(settingsFor(GetParam())), {gathered, gathered, gathered, scattered, scattered}, kExact));
}

TEST_P(Values, IntegersSurviveAnyDivisor) {
    for (const auto& [type, lowest] :
         {std::pair<DataType, std::int64_t>{DataType::Int32, INT32_MIN}, {DataType::Int64, INT64_MIN}}) {
        const auto of = [&](const Ints& values) { return Tensor::of(type, {3}, values); };
        TestModel m;
        const Names operands{m.input(of({7, lowest, 7})), m.input(of({0, -1, 2}))};
        m.output(m.node("Div", operands), type).output(m.node("Mod", operands), type);
        EXPECT_TRUE(isClose(m.run(settingsFor(GetParam())), {of({0, lowest, 3}), of({0, 0, 1})}, kExact));
    }
}

TEST_P(Values, ASampleThatIsNowhereSpoilsNoOther) {
    for (const char* mode : {"nearest", "bilinear", "bicubic"}) {
        for (const char* padding : {"zeros", "border", "reflection"}) {
            TestModel m;
            const Name picture = m.input({1, 1, 4, 4});
            const Name grid = m.input(floats({1, 1, 4, 2}, {NAN, 0, kInfinity, -kInfinity, 3e38, -3e38, 0.25, -0.25}));
            m.output(m.node("GridSample", {picture, grid}, {{"mode", mode}, {"padding_mode", padding}}));
            EXPECT_NEAR(m.run(settingsFor(GetParam()))[0].values<double>()[3], m.inputs()[0].values<double>()[6], 1e-6)
                << mode << ' ' << padding;
        }
    }
}

TEST_P(Values, NanSortsAsTheLargest) {
    TestModel m;
    const Name x = m.input(floats({5}, {1, NAN, -kInfinity, kInfinity, NAN}));
    m.output(m.nodes("TopK", {x, m.ints({5})}, {}, 2)[1], DataType::Int64)
        .output(m.node("ArgMax", {x}), DataType::Int64);
    EXPECT_TRUE(isClose(m.run(settingsFor(GetParam())), {longs({5}, {1, 4, 3, 0, 2}), longs({1}, {1})}, kExact));
}

TEST_P(Values, ElementsPastTheRangeOfAnIntAreReached) {
    // The evaluator would take minutes, so it only shows that what is expected here is right.
    const std::int64_t side = GetParam() == Executor::Gpu ? 46349 : 49;
    const Tensor square = Tensor::zeros(DataType::UInt8, Shape{side, side});
    square.bytes()[side * side - 2] = std::byte{7};
    TestModel m;
    const Name x = m.input(square);
    m.output(m.node("Add", {m.node("Transpose", {x}), m.scalar(1, DataType::UInt8)}), DataType::UInt8);
    m.output(m.node("ReduceMax", {x}), DataType::UInt8);
    m.output(m.node("Gather", {m.node("Reshape", {x, m.ints({-1})}), m.input(longs({1}, {side * side - 2}))}),
             DataType::UInt8);
    const std::vector<Tensor> results = m.run(settingsFor(GetParam()));
    const std::span<const std::byte> transposed = results[0].bytes();
    EXPECT_EQ(transposed[(side - 1) * side - 1], std::byte{8});
    EXPECT_EQ(
        std::string_view(reinterpret_cast<const char*>(transposed.data()), transposed.size()).find_first_not_of('\1'),
        (side - 1) * side - 1);
    EXPECT_EQ(transposed.back(), std::byte{1});
    EXPECT_EQ(results[1].values<std::int64_t>(), Ints{7});
    EXPECT_EQ(results[2].values<std::int64_t>(), Ints{7});
}

INSTANTIATE_ON_EACH_EXECUTOR(Values);

}  // namespace
}  // namespace cv::dnn_cuda::test
