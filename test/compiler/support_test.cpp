#include <numeric>

#include <pty.h>

#include "plan/choice_store.hpp"
#include "runtime/copy_workers.hpp"
#include "support/checks.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"
#include "support/settings.hpp"

namespace cv::dnn_cuda::test {
namespace {

TEST(Settings, ComeFromTheEnvironmentInAnyCase) {
    const ScopedVariable force("DNN_CUDA_FORCE", "FP16");
    const ScopedVariable disable("DNN_CUDA_DISABLE", "Fusion, graphs");
    const ScopedVariable architecture("DNN_CUDA_ARCH", "sm_86");
    const Settings settings = Settings::fromEnvironment();
    EXPECT_TRUE(settings.forced);
    EXPECT_EQ(settings.precision, Precision::Fp16);
    EXPECT_EQ(settings.architectureCap, 86);
    EXPECT_FALSE(settings.optimizations.has(Optimization::Fusion));
    EXPECT_FALSE(settings.optimizations.has(Optimization::Graphs));
    EXPECT_TRUE(settings.optimizations.has(Optimization::Hoisting));
}

TEST(Settings, NameAValueThatMeansNothing) {
    const ScopedVariable force("DNN_CUDA_FORCE", "fp8");
    EXPECT_TRUE(failsWith([] { std::ignore = Settings::fromEnvironment(); },
                          {"DNN_CUDA_FORCE", "'fp8'", "fp32, fp16, reference"}));
}

TEST(ParallelFor, PassesOnAnException) {
    EXPECT_TRUE(
        failsWith([] { parallelFor(50, [](std::size_t i) { i == 7 ? fail("task {}", i) : void(); }); }, {"task 7"}));
}

TEST(CopyWorkers, CopyEverySizeFromSeveralThreads) {
    parallelFor(40, [](std::size_t task) {
        std::vector<std::uint32_t> from(task * 13337);
        std::ranges::iota(from, task);
        std::vector<std::uint32_t> to(from.size());
        copyInParallel({reinterpret_cast<std::byte*>(to.data())}, std::as_bytes(std::span(from)),
                       static_cast<int>(task % 5));
        EXPECT_EQ(to, from);
    });
}

TEST(CopyWorkers, NarrowAsKernelsDo) {
    std::mt19937 random(1);
    for (const auto& [count, isLarge] : {std::pair{1L, true}, {13, false}, {300003, false}, {300003, true}}) {
        const Tensor wide = randomTensor(random, DataType::Float, {count}, 3e4);
        const Tensor halves = Tensor::zeros(DataType::Half, Shape{count});
        const Tensor whole = Tensor::zeros(DataType::Float, Shape{count});
        copyInParallel({whole.bytes().data(), halves.bytes().data(), isLarge}, wide.bytes(), 0, [] {});
        EXPECT_TRUE(identical(whole, wide));
        EXPECT_TRUE(identical(halves, wide.converted(DataType::Half)));
    }
}

TEST(ChoiceStore, RecallsTheNearestSizeInAnotherProcess) {
    const TemporaryFolder folder;
    const Digest kind = digestOf("convolution");
    const Choice small{"product", {1}};
    const Choice large{"cudnn", {2}};
    ChoiceStore tuned(csl::DiskCache(folder.path()), "gpu");
    tuned.remember({kind, 100}, small);
    tuned.remember({kind, 300}, large);

    ChoiceStore later(csl::DiskCache(folder.path()), "gpu");
    EXPECT_EQ(later.recall({kind, 150}), small);
    EXPECT_EQ(later.recall({kind, 200}), large);
    EXPECT_EQ(later.recall({kind, 1000}), std::nullopt);
    later.remember({kind, 151}, large);
    EXPECT_EQ(later.recall({kind, 150}), small);
    EXPECT_EQ(ChoiceStore(csl::DiskCache(folder.path()), "another gpu").recall({kind, 100}), std::nullopt);
}

TEST(ChoiceStore, KeepsItsAnswersForEverNewSizesInLittleMemory) {
    const Digest kind = digestOf("convolution");
    ChoiceStore store(csl::DiskCache(), "gpu");
    std::minstd_rand random;
    std::map<std::int64_t, Choice> answers;
    for (int draw = 0; draw < 5000; ++draw) {
        const auto size = static_cast<std::int64_t>(1 + random() % (1 << random() % 20));
        if (!store.recall({kind, size})) store.remember({kind, size}, {"product", {draw % 3}});
        answers.emplace(size, store.recall({kind, size}).value());
    }
    EXPECT_LE(store.answers().size(), 100);
    ChoiceStore restored(csl::DiskCache(), "gpu");
    restored.restore(store.answers());
    for (const auto& [size, choice] : answers) {
        ASSERT_EQ(store.recall({kind, size}), choice) << size;
        ASSERT_EQ(restored.recall({kind, size}), choice) << size;
    }
}

std::string shownOf(std::chrono::milliseconds patience, bool onTerminal) {
    std::array<int, 2> ends{};
    EXPECT_EQ(onTerminal ? openpty(ends.data(), &ends[1], nullptr, nullptr, nullptr) : pipe(ends.data()), 0);
    std::FILE* stream = fdopen(ends[1], "w");
    {
        Progress progress("tuning", 2, stream, patience);
        progress.advance();
        progress.advance();
    }
    EXPECT_EQ(std::fclose(stream), 0);
    std::string shown;
    for (char letter = 0; read(ends[0], &letter, 1) == 1;) shown += letter;
    close(ends[0]);
    return shown;
}

TEST(Progress, CountsOnATerminalOnceItTakesLong) {
    using namespace std::chrono_literals;
    const ScopedVariable terminal("TERM", "xterm");
    EXPECT_EQ(shownOf(0ms, true), "dnn_cuda: tuning 1/2\033[K\rdnn_cuda: tuning 2/2\033[K\r\033[K");
    EXPECT_EQ(shownOf(1h, true), "");
    EXPECT_EQ(shownOf(0ms, false), "");
}

}  // namespace
}  // namespace cv::dnn_cuda::test
