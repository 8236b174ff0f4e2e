#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include "graph/index_space.hpp"
#include "graph/strided_view.hpp"
#include "support/checks.hpp"

namespace cv::dnn_cuda::test {
namespace {

TEST(Layout, WalksInRowMajorOrder) {
    EXPECT_EQ(offsetsOf({{2, 3}, {1, 2}, 10}), (Ints{10, 12, 14, 11, 13, 15}));
    EXPECT_EQ(offsetsOf({{3, 2}, {-1, 0}, 2}), (Ints{2, 2, 1, 1, 0, 0}));
    EXPECT_EQ(offsetsOf({{}, {}, 4}), Ints{4});
    EXPECT_EQ(offsetsOf(Layout::contiguous({3, 0})), Ints{});
}

TEST(Layout, ReshapesWithoutMovingAnElement) {
    const std::vector<Shape> shapes{{24}, {2, 12}, {6, 4}, {2, 3, 4}, {4, 1, 6}, {2, 2, 3, 2}, {1, 3, 8, 1}};
    std::mt19937 random(1);
    int reshaped = 0;
    for (const Shape& from : shapes) {
        for (const Shape& to : shapes) {
            Axes order = axisRange(0, rankOf(from));
            EXPECT_TRUE(Layout::contiguous(from).reshaped(to).value().isContiguous());
            std::ranges::shuffle(order, random);
            const Layout layout = Layout::dense(from, order);
            if (const auto result = layout.reshaped(to)) {
                EXPECT_EQ(offsetsOf(*result), offsetsOf(layout));
                ++reshaped;
            }
            if (const auto view = StridedView::splitting(from, to)) {
                EXPECT_EQ(offsetsOf(view->appliedTo(layout)), offsetsOf(layout));
            }
        }
    }
    EXPECT_GT(reshaped, 20);
    EXPECT_FALSE(Layout::dense({2, 3}, {1, 0}).reshaped({6}));
}

TEST(Layout, RefusesSizesOutOfRange) {
    EXPECT_TRUE(failsWith([] { std::ignore = elementCount(Shape{1LL << 40, 0, 1LL << 40}); }, {"out of range"}));
    EXPECT_TRUE(failsWith([] { std::ignore = elementCount(Shape{2, -1}); }, {"[2, -1]"}));
}

}  // namespace
}  // namespace cv::dnn_cuda::test
