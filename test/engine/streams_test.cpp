// What only a GPU can show of a Context: its memory, streams, events and capture.
#include <atomic>
#include <semaphore>

#include <dlfcn.h>

#include "opencv2/dnn_cuda/csl.hpp"
#include "support/engines.hpp"

namespace {

/// Calls that allocate memory or load code.
std::atomic<int> acquisitions = 0;

template <class... Arguments>
cudaError_t counted(const char* name, Arguments... arguments) {
    ++acquisitions;
    return reinterpret_cast<cudaError_t (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMalloc(void** address, size_t bytes) { return counted("cudaMalloc", address, bytes); }
cudaError_t cudaHostRegister(void* address, size_t bytes, unsigned flags) {
    return counted("cudaHostRegister", address, bytes, flags);
}
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
    return counted("cudaLibraryGetKernel", kernel, library, name);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace cv::dnn_cuda::test {
namespace {

/// A tensor's copy in memory of one kind, some bytes into its allocation.
class Placed {
public:
    Placed(const Tensor& value, csl::Memory memory, std::int64_t offset = 0)
        : value_(value.converted(value.type)),
          buffer_({"", DataType::UInt8, {std::ssize(value.bytes()) + offset}, 1, memory}),
          data_(static_cast<std::byte*>(buffer_.data()) + offset) {
        write(value);
    }

    [[nodiscard]] Binding as(const Name& name) const { return {name, data_, value_.type, value_.shape()}; }

    void write(const Tensor& value) {
        csl::check(cudaMemcpy(data_, value.bytes().data(), value.bytes().size(), cudaMemcpyDefault));
        csl::StreamView(cudaStreamLegacy).synchronize();
    }

    [[nodiscard]] const Tensor& read() const {
        csl::check(cudaMemcpy(value_.bytes().data(), data_, value_.bytes().size(), cudaMemcpyDefault));
        return value_;
    }

private:
    Tensor value_;
    csl::BatchBuffer buffer_;
    std::byte* data_;
};

/// Holds up a stream until it is opened.
class Gate {
public:
    explicit Gate(csl::StreamView stream) {
        stream.enqueueCallback([open = open_] { std::ignore = open->try_acquire_for(std::chrono::seconds(20)); });
    }
    void open() { open_->release(); }

private:
    std::shared_ptr<std::binary_semaphore> open_ = std::make_shared<std::binary_semaphore>(0);
};

class Contexts : public GpuTest {
protected:
    struct Call {
        std::vector<Tensor> expected;
        Placed input, map, means;

        [[nodiscard]] std::vector<Binding> bindings() const { return {input.as(""), map.as("map"), means.as("means")}; }
        [[nodiscard]] testing::AssertionResult isRight(Tolerance tolerance = kFp32) const {
            return isClose({map.read(), means.read()}, expected, tolerance);
        }
    };

    Call callOn(const Shape& shape, csl::Memory in, csl::Memory out, std::int64_t offset = 0) {
        const Tensor input = randomTensor(random_, DataType::Float, shape);
        const std::vector<Tensor> expected = model_.expected(input);
        const auto room = [&](int i) {
            return Placed(Tensor::zeros(DataType::Float, expected[i].shape()), out, offset);
        };
        return {expected, Placed(input, in, offset), room(0), room(1)};
    }

    TwoHeads model_;
    std::mt19937 random_{1};
};

constexpr std::array kMemories{csl::Memory::Device, csl::Memory::Pinned, csl::Memory::Pageable};

TEST_F(Contexts, TakeAnyMemoryAndNeitherAllocateNorCompile) {
    const ShapeRange few{{1, 3, 16, 16}, {2, 3, 32, 32}, {3, 3, 64, 64}, {1, 1, 16, 16}};
    const Engine engine = engineOf(model_, {.precision = Precision::Fp16, .shapes = {{"", few}}});
    Context context(engine);
    const csl::Stream stream;
    for (const Shape& shape : {few.opt, few.min, few.max, Shape{2, 3, 48, 16}}) {
        for (const csl::Memory in : kMemories) {
            for (const csl::Memory out : kMemories) {
                const Call call = callOn(shape, in, out, random_() % 2 == 0 ? 0 : 4);
                const int before = acquisitions;
                context.enqueue(call.bindings(), stream);
                EXPECT_EQ(acquisitions, before);
                stream.synchronize();
                EXPECT_TRUE(call.isRight(kFp16)) << toString(shape) << static_cast<int>(in) << static_cast<int>(out);
            }
        }
    }
    EXPECT_GT(acquisitions, 0);
}

TEST_F(Contexts, NeitherAllocateNorCompileForNewShapesOfAWideProfile) {
    const Engine engine = engineOf(
        model_, {.precision = Precision::Fp16, .shapes = {{"", {{1, 3, 16, 16}, {1, 3, 32, 32}, {4, 3, 48, 48}}}}});
    Context context(engine);
    std::uniform_int_distribution<std::int64_t> side(16, 48);
    for (std::int64_t i = 0; i < 20; ++i) {
        const Call call =
            callOn({1 + i % 4, 3, side(random_), side(random_)}, csl::Memory::Device, csl::Memory::Device);
        const int before = acquisitions;
        context.run(call.bindings());
        EXPECT_EQ(acquisitions, before) << toString(call.expected[0].shape());
        EXPECT_TRUE(call.isRight(kFp16));
    }
}

TEST_F(Contexts, ReturnAtOnceAndKeepTheirRunsInOrderAcrossStreams) {
    const Engine engine = engineOf(model_, batchesUpTo(2));
    Context context(engine);
    const csl::Stream held;
    const csl::Stream other;
    const Call first = callOn({2, 3, 16, 16}, csl::Memory::Device, csl::Memory::Device);
    const Call second = callOn({2, 3, 16, 16}, csl::Memory::Pinned, csl::Memory::Pinned);
    csl::Event consumed;
    Gate gate(held);
    context.enqueue(first.bindings(), held, &consumed);
    context.enqueue(second.bindings(), other);
    EXPECT_FALSE(consumed.query());
    EXPECT_FALSE(other.idle());
    gate.open();
    other.synchronize();
    EXPECT_TRUE(consumed.query());
    EXPECT_TRUE(first.isRight());
    EXPECT_TRUE(second.isRight());
}

TEST_F(Contexts, SayWhenAnInputMayBeWrittenAgain) {
    const Engine engine = engineOf(model_, batchesUpTo(2));
    Context context(engine);
    const csl::Stream stream;
    for (const csl::Memory memory : kMemories) {
        Call call = callOn({2, 3, 16, 16}, memory, csl::Memory::Device);
        csl::Event consumed;
        context.enqueue(call.bindings(), stream, &consumed);
        consumed.synchronize();
        call.input.write(Tensor::zeros(DataType::Float, Shape{2, 3, 16, 16}));
        stream.synchronize();
        EXPECT_TRUE(call.isRight());
    }
}

TEST_F(Contexts, AreCapturedInTheCallersGraph) {
    const Engine engine = engineOf(model_, batchesUpTo(2));
    for (const csl::Memory memory : {csl::Memory::Device, csl::Memory::Pinned}) {
        Context context(engine);
        Call call = callOn({2, 3, 16, 16}, memory, memory);
        const Call pageable = callOn({2, 3, 16, 16}, memory, csl::Memory::Pageable);
        const csl::Stream stream;
        csl::check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
        EXPECT_TRUE(failsWith([&] { context.enqueue(pageable.bindings(), stream); }, {"'map'", "pageable"}));
        context.enqueue(call.bindings(), stream);
        cudaGraph_t graph = nullptr;
        csl::check(cudaStreamEndCapture(stream.get(), &graph));
        const csl::Unique<cudaGraph_t, cudaGraphDestroy> graphOwner(graph);
        cudaGraphExec_t exec = nullptr;
        csl::check(cudaGraphInstantiate(&exec, graph));
        const csl::Unique<cudaGraphExec_t, cudaGraphExecDestroy> execOwner(exec);
        for (int frame = 0; frame < 2; ++frame) {
            const Tensor input = randomTensor(random_, DataType::Float, {2, 3, 16, 16});
            call.input.write(input);
            call.expected = model_.expected(input);
            csl::check(cudaGraphLaunch(exec, stream.get()));
            stream.synchronize();
            EXPECT_TRUE(call.isRight());
            context.run(pageable.bindings());
            EXPECT_TRUE(pageable.isRight());
        }
    }
}

TEST_F(Contexts, RefuseToCaptureWhatDependsOnData) {
    TestModel m;
    m.output(m.nameNext("y").node("NonZero", {m.input({4})}), DataType::Int64);
    Context context(engineOf(m));
    const Placed x(floats({4}, {0, 0, 1, 0}), csl::Memory::Device);
    const Placed y(Tensor::zeros(DataType::Int64, Shape{2}), csl::Memory::Device);
    const auto enqueue = [&](csl::StreamView stream) { context.enqueue({x.as(""), y.as("y")}, stream); };
    EXPECT_TRUE(failsWith([&] { csl::Graph().addCaptured(enqueue); }, {"can't be captured"}));
    context.run({x.as(""), y.as("y")});
    EXPECT_EQ(y.read().values<std::int64_t>(), (Ints{2, 0}));
}

TEST_F(Contexts, HandBatchBuffersFromOneStreamToTheNext) {
    TestModel m;
    m.output(m.nameNext("y").node("Neg", {m.input({2, 3})}));
    TestModel next;
    next.output(next.nameNext("z").node("Relu", {next.input({2, 3})}));
    Context negating(engineOf(m));
    Context clipping(engineOf(next));
    csl::BatchPool pool({"y", DataType::Float, {3}, 2, csl::Memory::Device, csl::EventWait::Spin}, 1);
    csl::BatchBuffer z({"z", DataType::Float, {3}, 2, csl::Memory::Pinned, csl::EventWait::Block});
    const Placed x(floats({2, 3}, {1, -2, 3, -4, 5, -6}), csl::Memory::Device);
    const csl::Stream first;
    const csl::Stream second;
    const std::shared_ptr<csl::BatchBuffer> y = pool.acquire();
    Gate gate(first);
    negating.enqueue({x.as(""), *y}, first);
    Binding asInput(*y);
    asInput.name = "";
    clipping.enqueue({asInput, z}, second);
    EXPECT_FALSE(z.event()->query());
    gate.open();
    csl::waitFor({y.get(), &z});
    EXPECT_TRUE(
        isClose(Tensor::borrow(DataType::Float, z.shape(), z.data()), floats({2, 3}, {0, 2, 0, 4, 0, 6}), kExact));
}

TEST_F(Contexts, ShareTheWeightsAndKeepTheLimits) {
    const Engine engine = engineOf(model_, batchesUpTo(2));
    const Report alone = engine.report();
    const std::array contexts{Context(engine), Context(engine)};
    EXPECT_EQ(engine.report().weightBytes, alone.weightBytes);
    EXPECT_GT(alone.weightBytes, (16 * 27 + 8 * 144) * sizeof(float));

    Options options = batchesUpTo(2);
    options.memoryLimit = alone.weightBytes + alone.activationBytes;
    EXPECT_NO_THROW(std::ignore = engineOf(model_, options));
    options.memoryLimit /= 2;
    EXPECT_TRUE(failsWith([&] { std::ignore = engineOf(model_, options); },
                          {"memory limit", std::to_string(options.memoryLimit)}));
    EXPECT_TRUE(failsWith([&] { std::ignore = engineOf(model_, {.device = 99}); }, {"GPU 99"}));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
