#include "scalar.h"

#include <cmath>
#include <limits>

#include <gtest/gtest.h>

namespace cv::dnn_cuda::kernels {
namespace {

TEST(Half, RoundsEveryMidpointToEven) {
    for (unsigned short bits = 0; bits < 0x7bff; ++bits) {
        const float low = Half{bits}.widen();
        const float middle = (low + Half{static_cast<unsigned short>(bits + 1)}.widen()) / 2;
        ASSERT_EQ(Half::nearest(low).bits, bits);
        ASSERT_EQ(Half::nearest(-low).bits, bits | 0x8000);
        ASSERT_EQ(Half::nearest(middle).bits, bits + bits % 2);
        ASSERT_EQ(Half::nearest(std::nextafter(middle, 1e9F)).bits, bits + 1);
    }
}

TEST(Half, HasItsLimits) {
    EXPECT_EQ(Half{0x3c00}.widen(), 1);
    EXPECT_EQ(Half{1}.widen(), 0x1p-24F);
    EXPECT_EQ(Half::nearest(65519).widen(), Half::kLargest);
    EXPECT_TRUE(std::isinf(Half::nearest(65520).widen()));
    EXPECT_TRUE(std::isnan(Half::nearest(NAN).widen()));
    EXPECT_EQ(BFloat16::nearest(1.00390625F).widen(), 1);
    EXPECT_TRUE(std::isnan(BFloat16::nearest(NAN).widen()));
}

TEST(Scalars, AreDefinedForAllArguments) {
    constexpr Int64 kLowest = std::numeric_limits<Int64>::min();
    EXPECT_EQ(scalar::divide(7, 0), 0);
    EXPECT_EQ(scalar::divide(kLowest, -1LL), kLowest);
    EXPECT_EQ(scalar::remainder(kLowest, -1LL), 0);
    EXPECT_EQ(scalar::shiftLeft(1U, 32U), 0);
    EXPECT_EQ(scalar::power(-1, -3), -1);
    EXPECT_EQ(scalar::power(3, 4), 81);
    EXPECT_EQ(convert<Int64>(-1e30), kLowest);
    EXPECT_EQ(convert<int>(NAN), 0);
    EXPECT_TRUE(std::isnan(scalar::maximum(NAN, 0.0F)));
    EXPECT_TRUE(std::isnan(scalar::minimum(0.0F, NAN)));
}

}  // namespace
}  // namespace cv::dnn_cuda::kernels
