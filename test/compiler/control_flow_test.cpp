#include "support/checks.hpp"
#include "support/executors.hpp"

// Graphs that run in several segments. One session sees several inputs, since what it caches must follow the data.
namespace cv::dnn_cuda::test {
namespace {

using ControlFlow = OnEachExecutor;

Name positives(TestModel& m, const Name& x) { return m.node("Compress", {x, m.node("Greater", {x, m.scalar(0)})}); }

TEST_P(ControlFlow, ShapesFollowTheData) {
    TestModel m;
    const Name kept = positives(m, m.input({4}));
    m.output(m.node("Mul", {kept, kept})).output(m.node("Shape", {kept}));
    Session session = m.open(settingsFor(GetParam()));
    for (int round = 0; round < 2; ++round) {
        EXPECT_TRUE(isClose(forward(session, floats({4}, {1, -2, 3, 0}))[0], floats({2}, {1, 9}), kExact));
        EXPECT_TRUE(isClose(forward(session, floats({4}, {-1, -2, -3, 0}))[0], floats({0}, {}), kExact));
        EXPECT_TRUE(isClose(forward(session, floats({4}, {0, 2, 0, 4}))[0], floats({2}, {4, 16}), kExact));
        EXPECT_EQ(forward(session, floats({4}, {1, 1, 1, 0}))[1].values<std::int64_t>(), Ints{3});
    }
}

TEST_P(ControlFlow, AnInputThatDecidesAShapeCutsNoSegment) {
    TestModel m;
    const Name shape = m.input(Tensor::of(DataType::Int64, {2}, Ints{2, 3}));
    m.output(m.node("Reshape", {m.node("Neg", {m.input({6})}), shape}));
    Session session = m.open(settingsFor(GetParam()));
    for (const Shape& asked : {Shape{2, 3}, {6, 1}, {2, 3}}) {
        EXPECT_EQ(forward(session, Tensor::of(DataType::Int64, {2}, asked))[0].shape(), asked);
        EXPECT_EQ(session.jobs().size(), 1);
    }
}

TEST_P(ControlFlow, ABranchMayHaveShapesThatDependOnData) {
    TestModel m;
    const Name x = m.input({3});
    TestModel then(17, "then ");
    then.output(positives(then, then.node("Sub", {positives(then, x), then.scalar(1)})));
    TestModel otherwise(17, "else ");
    otherwise.output(x);
    const Name condition = m.node("Greater", {m.node("ReduceSum", {x}), m.scalar(0)});
    m.output(m.node("If", {condition}, {{"then_branch", then.graph()}, {"else_branch", otherwise.graph()}}));
    Session session = m.open(settingsFor(GetParam()));
    EXPECT_TRUE(isClose(forward(session, floats({3}, {5, -1, 0.5}))[0], floats({1}, {4}), kExact));
    EXPECT_TRUE(isClose(forward(session, floats({3}, {-5, 1, 2}))[0], floats({3}, {-5, 1, 2}), kExact));
    EXPECT_TRUE(isClose(forward(session, floats({3}, {2, 3, 4}))[0], floats({3}, {1, 2, 3}), kExact));
}

/// Doubles its input until it reaches 100, and lists each value, less the one that it started from.
TestModel doubling(std::int64_t size) {
    TestModel m;
    const Name x = m.input({size});
    const Name limit = m.scalar(100);
    const auto below = [&](TestModel& graph, const Name& value) {
        return graph.node("Less", {graph.node("ReduceMax", {value}, {{"keepdims", 0}}), limit});
    };
    TestModel body(17, "body ");
    body.input({}, DataType::Int64);
    body.input({}, DataType::Bool);
    const Name doubled = body.node("Mul", {body.input({size}), body.scalar(2)});
    body.output(below(body, doubled))
        .output(doubled)
        .output(body.node("ReduceMin", {body.node("Sub", {doubled, x})}, {{"keepdims", 0}}));
    const Names results = m.nodes("Loop", {"", below(m, x), x}, {{"body", body.graph()}}, 2);
    return m.output(m.node("ReduceMin", {results[0]})).output(results[1]);
}

TEST_P(ControlFlow, ALoopRunsAsLongAsItsConditionHolds) {
    for (const std::int64_t size : {1, 50000}) {
        Session session = doubling(size).open(settingsFor(GetParam()));
        const auto from = [&](double start) {
            return forward(session, floats({size}, std::vector<double>(size, start)));
        };
        EXPECT_TRUE(isClose(from(20), {floats({1}, {160}), floats({3}, {20, 60, 140})}, kExact));
        EXPECT_TRUE(isClose(from(500), {floats({1}, {500}), floats({0}, {})}, kExact));
        EXPECT_TRUE(isClose(from(70), {floats({1}, {140}), floats({1}, {70})}, kExact));
    }
}

TEST_P(ControlFlow, KeepThePlansOfManySegments) {
    TestModel m;
    Name x = m.input(floats({2}, {1, 2}));
    for (int segment = 0; segment < 100; ++segment) x = m.node("Compress", {x, m.node("Greater", {x, m.scalar(0)})});
    Session session = m.output(x).open(settingsFor(GetParam()));
    forward(session, m.inputs()[0]);
    const auto first = session.jobs().at(0).executable;
    EXPECT_TRUE(isClose(forward(session, m.inputs()[0]), m.inputs(), kExact));
    EXPECT_EQ(session.jobs().at(0).executable, first);
}

TEST_P(ControlFlow, GatherIndependentNodesThatAreBlockedIntoOneSegment) {
    TestModel m;
    const Name x = m.input(floats({3}, {1, 50, 99}));
    for (int branch = 0; branch < 99; ++branch) {
        Name kept = m.node("Compress", {x, m.node("Greater", {x, m.scalar(branch)})});
        for (int step = 0; step < 4; ++step) kept = m.node("Neg", {kept});
        m.output(kept);
    }
    Session session = m.open(settingsFor(GetParam()));
    EXPECT_TRUE(isClose(forward(session, m.inputs()[0])[60], floats({1}, {99}), kExact));
    EXPECT_EQ(session.jobs().size(), 2);
}

TEST_P(ControlFlow, CarryValuesToReadersThatASegmentDoesNotReach) {
    TestModel m;
    const Name x = m.input(floats({2}, {-1, 2}));
    const Name one = m.scalar(1);
    const Name early = m.node("Add", {x, one});
    Name y = m.node("Compress", {x, m.node("Greater", {x, one})});
    for (int step = 0; step < 200; ++step) y = m.node("Neg", {y});
    m.output(m.node("Add", {m.node("Add", {y, early}), one})).output(m.node("Neg", {x})).output(early);
    Session session = m.open(settingsFor(GetParam()));
    EXPECT_TRUE(isClose(forward(session, m.inputs()[0]),
                        {floats({2}, {3, 6}), floats({2}, {1, -2}), floats({2}, {0, 3})}, kExact));
    EXPECT_EQ(session.jobs().size(), 2);
}

TEST_P(ControlFlow, ALoopThatNeverEndsIsStoppedAndTheNextRunsAgain) {
    Settings settings = settingsFor(GetParam());
    settings.loopLimit = 3;
    Session session = doubling(1).open(settings);
    EXPECT_TRUE(
        failsWith([&] { forward(session, floats({1}, {0})); }, {"Loop '", "more than 3 iterations", "loopLimit"}));
    EXPECT_TRUE(isClose(forward(session, floats({1}, {20}))[0], floats({1}, {160}), kExact));
}

INSTANTIATE_ON_EACH_EXECUTOR(ControlFlow);

}  // namespace
}  // namespace cv::dnn_cuda::test
