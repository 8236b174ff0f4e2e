#include "opencv2/dnn_cuda/csl/batch_buffer.hpp"

#include <future>

#include "support/checks.hpp"

namespace cv::dnn_cuda::test {
namespace {

csl::BatchFormat crops() { return {"crops", DataType::Half, {3, 5}, 4, csl::Memory::Pageable}; }

TEST(BatchBuffers, HoldSamplesUpToAMaximum) {
    csl::BatchBuffer buffer(crops());
    EXPECT_EQ(buffer.shape(), (Shape{4, 3, 5}));
    EXPECT_EQ(buffer.sample(3), static_cast<std::byte*>(buffer.data()) + 90);
    EXPECT_EQ(buffer.event(), nullptr);
    buffer.setBatchSize(2);
    EXPECT_TRUE(failsWith([&] { buffer.setBatchSize(5); }, {"'crops'", "up to 4"}));
    EXPECT_TRUE(failsWith([&] { std::ignore = buffer.sample(4); }, {"'crops'", "no sample 4"}));
    EXPECT_EQ(buffer.shape(), (Shape{2, 3, 5}));
    EXPECT_TRUE(failsWith([] { csl::BatchBuffer({"x", DataType::Float, {-1}}); }, {"'x'", "extents"}));
}

TEST(BatchBuffers, ReturnToTheirPoolAndOutliveIt) {
    auto pool = std::make_unique<csl::BatchPool>(crops(), 2);
    std::shared_ptr<csl::BatchBuffer> first = pool->acquire();
    const std::shared_ptr<csl::BatchBuffer> second = pool->acquire();
    const void* const address = first->data();
    EXPECT_NE(second->data(), address);

    auto third = std::async(std::launch::async, [&] { return pool->acquire(); });
    EXPECT_EQ(third.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    first->setBatchSize(1);
    first.reset();
    const std::shared_ptr<csl::BatchBuffer> again = third.get();
    pool.reset();
    EXPECT_EQ(again->data(), address);
    EXPECT_EQ(again->batchSize(), 4);
}

}  // namespace
}  // namespace cv::dnn_cuda::test
