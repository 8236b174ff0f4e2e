
#include <numeric>

#include "opencv2/dnn_cuda/csl.hpp"
#include "support/checks.hpp"

// What csl does without a GPU.
namespace cv::dnn_cuda::test {
namespace {

using namespace csl;

TEST(Check, NamesTheStatusAndTheCaller) {
    check(cudaSuccess);
    EXPECT_TRUE(failsWith([] { check(cudaErrorMemoryAllocation); }, {"out of memory", "host_test.cpp:"}));
}

TEST(Span, ViewsPartsOfItsElements) {
    std::array<int, 8> stand{};
    const Span<int> whole(DevicePtr<int>(stand.data()), stand.size());
    const View<int> part = whole.subspan(2, 3);
    EXPECT_EQ(part.data().get(), &stand[2]);
    EXPECT_EQ(part.bytes(), 3 * sizeof(int));
    EXPECT_TRUE(Span<int>().empty());
    static_assert(!std::is_convertible_v<View<int>, Span<int>> && !std::is_convertible_v<int*, DevicePtr<int>>);
}

TEST(HostBuffer, KeepsItsContentsAsItGrowsAndMoves) {
    HostBuffer<int> buffer(3);
    std::iota(buffer.data(), buffer.data() + 3, 1);
    buffer.resize(100000);
    const HostBuffer<int> moved = std::move(buffer);
    EXPECT_EQ(moved.size(), 100000);
    EXPECT_EQ(moved.span()[2], 3);
    EXPECT_TRUE(failsWith([] { HostBuffer<int>(SIZE_MAX / 2); }, {"can't allocate"}));
}

TEST(Compiler, CachesBySourceAndHeaders) {
    const TemporaryFolder folder;
    const auto compileWith = [&](const char* header) {
        const std::array headers{Header{"value.h", header}};
        return Compiler(90, 90, headers, DiskCache(folder.path()))
            .compile("#include \"value.h\"\nextern \"C\" __global__ void set(int* x) { *x = kValue; }");
    };
    const std::string first = compileWith("constexpr int kValue = 1;");
    EXPECT_EQ(compileWith("constexpr int kValue = 1;"), first);
    EXPECT_NE(compileWith("constexpr int kValue = 2;"), first);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(Compiler, GivesPtxForANewerDevice) {
    EXPECT_TRUE(Compiler(990, 990).compile("__global__ void nothing() {}").contains(".target"));
}

TEST(Compiler, ReportsWhatIsWrong) {
    EXPECT_TRUE(failsWith([] { std::ignore = Compiler(75, 75).compile("__global__ void f() { unknown(); }"); },
                          {"NVRTC", "unknown"}));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
