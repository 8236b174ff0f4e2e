#include <barrier>
#include <thread>

#include "reliability/allocations.hpp"
#include "reliability/models.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda::test {
namespace {

using Soak = GpuTest;

constexpr int kThreads = 4;
constexpr std::size_t kHeapNoise = 256 << 10;

std::int64_t forwardsOfThread() {
    const char* wanted = std::getenv("DNN_CUDA_SOAK_FORWARDS");
    return parseCount(wanted != nullptr ? wanted : "2000").value() / kThreads;
}

Digest digestOf(const std::vector<Tensor>& results) {
    Digester digester;
    for (const Tensor& result : results) digester.add(dnn_cuda::digestOf(result.bytes()));
    return digester.finish();
}

Digest digestOf(const Mat& result) { return dnn_cuda::digestOf(std::as_bytes(std::span(result.data, result.dataend))); }

/// From the number of an input to the digest of its results.
using Runner = std::function<Digest(int)>;

/// Each thread makes its runner while the others run theirs, sees each input, and then soaks.
void soak(int inputs, const std::function<Runner(int thread)>& makeRunner) {
    std::vector<std::pair<allocations::Usage, std::size_t>> usage;
    usage.reserve(2);
    std::barrier pause(kThreads, [&] noexcept { usage.emplace_back(allocations::live(), allocations::heapBytes()); });
    const auto work = [&](int thread) {
        const Runner run = makeRunner(thread);
        std::vector<Digest> first(inputs);
        for (int input = 0; input < inputs; ++input) first[input] = run(input);
        for (int pair = 0; pair < inputs * inputs; ++pair) std::ignore = (run(pair / inputs), run(pair % inputs));
        pause.arrive_and_wait();
        std::minstd_rand random(1 + thread);
        int changed = 0;
        for (std::int64_t left = forwardsOfThread(); left > 0; --left) {
            const auto input = static_cast<int>(random() % inputs);
            changed += run(input) == first[input] ? 0 : 1;
        }
        EXPECT_EQ(changed, 0);
        run(inputs - 1);  // as before the first pause, since a Net keeps the tensors of its last forward
        pause.arrive_and_wait();
    };
    {
        std::vector<std::jthread> threads(kThreads);
        for (int thread = 0; thread < kThreads; ++thread) threads[thread] = std::jthread(work, thread);
    }
    EXPECT_EQ(usage.at(1).first, usage[0].first);
    EXPECT_LE(usage[1].second, usage[0].second + kHeapNoise);
}

TEST_F(Soak, NetsRepeatTheirBitsAndLevelOff) {
    const std::vector<Mat> blobs{randomBlob(), randomBlob({2, 3, 31, 17}), randomBlob({1, 3, 64, 64}),
                                 randomBlob({1, 3, 120, 160}), randomBlob()};
    soak(static_cast<int>(blobs.size()), [&](int thread) -> Runner {
        dnn::Net net = thread == 0
                           ? onCuda(Eventful())
                           : onCuda(SmallModel(), thread == 1 ? dnn::DNN_TARGET_CUDA : dnn::DNN_TARGET_CUDA_FP16);
        return [&blobs, net, thread](int input) mutable {
            if (thread != 3) return digestOf(forward(net, blobs[input]));
            Mat result;
            net.setInput(blobs[input]);
            net.forwardAsync().get(result);
            std::ignore = report(net);  // waits until its queue is idle, or the next forward might make another
            return digestOf(result);
        };
    });
}

TEST_F(Soak, ContextsOfOneEngineRepeatTheirBitsAndLevelOff) {
    constexpr int kLargestBatch = 6;
    const Engine engine = engineOf(TwoHeads(), batchesUpTo(kLargestBatch, Precision::Fp16));
    std::mt19937 random(1);
    const Tensor samples = randomTensor(random, DataType::Float, {kLargestBatch, 3, 16, 16});
    soak(kLargestBatch, [&](int) -> Runner {
        return [&, context = std::make_shared<Context>(engine)](int input) {
            return digestOf(runOn(*context, engine, samples.withLayout(samples.layout.sliced(0, 0, 1 + input))));
        };
    });
}

TEST_F(Soak, AThousandImageSizesLevelOff) {
    constexpr int kSizes = 1000;
    constexpr int kLargest = 128;
    dnn::Net net = onCuda(SmallModel());
    const Mat blob = randomBlob({1, 3, kLargest, kLargest});
    const Digest first = digestOf(forward(net, blob));
    allocations::Usage halfway;
    std::size_t heap = 0;
    for (int size = 0; size < kSizes; ++size) {
        if (size == kSizes / 2) std::tie(halfway, heap) = std::pair(allocations::live(), allocations::heapBytes());
        forward(net, randomBlob({1, 3, kLargest - 1 - size % 97, kLargest - 1 - size % 89}));
    }
    EXPECT_LE(allocations::live().deviceBytes, halfway.deviceBytes * 5 / 4);
    EXPECT_LE(allocations::live().pinnedBytes, halfway.pinnedBytes * 5 / 4);
    EXPECT_LE(allocations::heapBytes(), heap + kHeapNoise);
    EXPECT_EQ(digestOf(forward(net, blob)), first);  // its plan was dropped long ago
}

}  // namespace
}  // namespace cv::dnn_cuda::test
