#include <atomic>
#include <thread>

#include "opencv2/dnn_cuda/csl.hpp"
#include "support/checks.hpp"
#include "support/gpu.hpp"

namespace cv::dnn_cuda::test {
namespace {

using namespace csl;

class Csl : public GpuTest {
protected:
    /// Adds an amount to each element of a span.
    static Kernel adder() {
        const int architecture = describeDevice(currentDevice()).architecture;
        return {Compiler(architecture, architecture).compile(R"(
            struct Span { int* data; size_t size; };
            extern "C" __global__ void add(Span values, int amount) {
            #if __CUDA_ARCH__ >= 900
                asm volatile("griddepcontrol.wait;" ::: "memory");
            #endif
                for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < values.size; i += gridDim.x * blockDim.x) values.data[i] += amount;
            })"),
                "add"};
    }

    static std::vector<int> download(View<int> values, StreamView stream) {
        std::vector<int> result(values.size());
        copy(std::span(result), values, stream);
        stream.synchronize();
        return result;
    }

    static void clear(Span<int> values, StreamView stream) {
        fill({DevicePtr(reinterpret_cast<std::byte*>(values.data().get())), values.bytes()}, std::byte{0}, stream);
    }
};

TEST_F(Csl, StreamsHaveTheirOptions) {
    const Stream plain;
    EXPECT_EQ(plain.flags(), cudaStreamNonBlocking);
    EXPECT_EQ(plain.device(), currentDevice());
    const Stream urgent({.device = 0, .order = StreamOrder::WithDefaultStream, .priority = -1});
    EXPECT_EQ(urgent.flags(), cudaStreamDefault);
    EXPECT_EQ(StreamView(urgent.get()).priority(), -1);
    EXPECT_THROW(Stream({.device = 1000}), CudaError);
}

TEST_F(Csl, EventsOrderStreamsAndCallbacks) {
    using namespace std::chrono_literals;
    const Stream first;
    const Stream second;
    Event start(EventTiming::On);
    Event done(EventTiming::On, EventWait::Block);
    std::atomic<bool> released = false;
    std::vector<int> order;
    start.record(first);
    start.synchronize();
    first.enqueueCallback([&] {
        released.wait(false);
        order.push_back(1);
    });
    done.record(first);
    second.wait(done);
    second.enqueueCallback([&] { order.push_back(2); });
    EXPECT_FALSE(done.query());
    EXPECT_FALSE(second.idle());
    std::this_thread::sleep_for(5ms);
    released = true;
    released.notify_one();
    done.synchronize();
    second.synchronize();
    EXPECT_EQ(order, (std::vector{1, 2}));
    EXPECT_GE(done.elapsedSince(start), 4ms);
}

TEST_F(Csl, MemoryMovesAndCopies) {
    const Stream stream;
    PinnedBuffer<int> pinned(2);
    pinned.span()[0] = 5;
    pinned.resize(3);
    ManagedPtr<int> memory(1);
    memory = ManagedPtr<int>(3);
    copy(memory.span(), pinned.span(), stream);
    EXPECT_EQ(download(memory.view(), stream), (std::vector{5, 0, 0}));
    EXPECT_EQ(download(pinned.deviceSpan(), stream), (std::vector{5, 0, 0}));
    EXPECT_TRUE(failsWith([&] { copy(memory.span(), pinned.span().first(2), stream); }, {"8 bytes into 12"}));
    EXPECT_TRUE(ManagedPtr<int>(0).span().empty());
    EXPECT_TRUE(failsWith([] { ManagedPtr<char>(std::size_t{1} << 50); }, {"out of memory"}));
}

TEST_F(Csl, PoolsAndWorkspacesReuseTheirMemory) {
    const Stream stream;
    MemoryPool pool;
    const DevicePtr<int> first = pool.allocate<int>(1 << 20, stream).get();
    const std::size_t reserved = pool.reservedBytes();
    EXPECT_EQ(pool.allocate<int>(1 << 20, stream).get(), first);
    EXPECT_EQ(pool.reservedBytes(), reserved);

    Workspace workspace;
    workspace.require(1000);
    const auto memory = workspace.span().data();
    workspace.require(10);
    EXPECT_EQ(workspace.span().data(), memory);
    workspace.require(5000);
    EXPECT_EQ(workspace.span().size(), 5000);
}

TEST_F(Csl, PoliciesAreBoundedByTheWork) {
    const Stream stream;
    const Kernel kernel = adder();
    for (const std::size_t size : {0, 1, 1000, 3000001}) {
        const ManagedPtr<int> values(size);
        clear(values.span(), stream);
        const ExecutionPolicy policy = makePolicy(kernel, size);
        EXPECT_LT(std::size_t{policy.grid.x} * policy.block.x, std::min<std::size_t>(size + policy.block.x, 1000000));
        launchKernel(kernel, policy, stream, values.span(), 3);
        EXPECT_EQ(download(values.view(), stream), std::vector<int>(size, 3));
    }
    EXPECT_THROW(launchKernel(kernel, {.grid = 1, .block = 5000}, stream, Span<int>(), 3), CudaError);
}

TEST_F(Csl, GraphsRunKernelsAndCapturesAndCanBeUpdated) {
    const Stream stream;
    const Kernel kernel = adder();
    const ManagedPtr<int> values(100);
    ExecutionPolicy policy = makePolicy(kernel, values.size());
    if (describeDevice(currentDevice()).architecture >= 90) policy.start = Start::Early;
    Span<int> span = values.span();
    int amount = 1;
    std::array<void*, 2> arguments{&span, &amount};

    Graph graph;
    GraphNode last = graph.addCaptured([&](StreamView capturing) { clear(span, capturing); });
    for (int i = 0; i < 3; ++i) last = graph.addKernel(kernel, policy, arguments.data(), std::array{last});
    EXPECT_TRUE(failsWith([&] { graph.addCaptured([](StreamView) { throw Error("from the library"); }); },
                          {"from the library"}));
    GraphExec exec(std::move(graph));
    exec.launch(stream);
    EXPECT_EQ(download(span, stream), std::vector<int>(100, 3));
    amount = 10;
    exec.update(last, kernel, policy, arguments.data());
    exec.launch(stream);
    EXPECT_EQ(download(span, stream), std::vector<int>(100, 12));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
