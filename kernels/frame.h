#pragma once

#include "scalar.h"

// Reading a pixel of a model's input from a video frame, for the host evaluator and the kernel alike.
namespace cv::dnn_cuda::kernels {

/// Where a frame's crop lies, and where it lands in the input. All zeros is a frame that lands nowhere.
struct FrameRecord {
    enum Format : int { kBgr, kRgb, kGrey, kNv12 };  // NOLINT(performance-enum-size): the record is made of words

    const unsigned char* pixels;  ///< the crop's first
    const unsigned char* chroma;  ///< NV12's pair for that pixel
    int pitch;
    Format format;
    int width, height;
    int originX, originY;          ///< of the crop in its frame
    int left, top, right, bottom;  ///< in the input, which they may overhang
    float stepX, stepY;            ///< the crop's pixels for one of the input
};

/// Blue, green and red, or grey thrice.
struct Pixel {
    float of[3];
};

/// With the integer arithmetic of cv::cvtColor: BT.601, and for NV12 its narrow range.
template <bool Grey>
Pixel pixelAt(const FrameRecord& frame, int x, int y) {
    const unsigned char* const row = frame.pixels + Int64{y} * frame.pitch;
    const auto pixel = [](int blue, int green, int red) {
        return Pixel{{static_cast<float>(blue), static_cast<float>(green), static_cast<float>(red)}};
    };
    if (frame.format == FrameRecord::kGrey || (Grey && frame.format == FrameRecord::kNv12))
        return pixel(row[x], row[x], row[x]);
    if (frame.format == FrameRecord::kNv12) {
        const unsigned char* const pair =
            frame.chroma + Int64{(y + frame.originY % 2) / 2} * frame.pitch + ((x + frame.originX % 2) & ~1);
        const int u = pair[0] - 128;
        const int v = pair[1] - 128;
        const int luma = scalar::maximum(row[x] - 16, 0) * 1220542 + (1 << 19);
        const auto level = [luma](int shift) { return scalar::minimum(scalar::maximum((luma + shift) >> 20, 0), 255); };
        return pixel(level(2116026 * u), level(-409993 * u - 852492 * v), level(1673527 * v));
    }
    const unsigned char* const samples = row + Int64{3} * x;
    const int blue = samples[frame.format == FrameRecord::kBgr ? 0 : 2];
    const int red = samples[frame.format == FrameRecord::kBgr ? 2 : 0];
    const int grey = (3735 * blue + 19235 * samples[1] + 9798 * red + (1 << 14)) >> 15;
    return Grey ? pixel(grey, grey, grey) : pixel(blue, samples[1], red);
}

/// The two pixels around a position, and the share of the second.
struct Neighbours {
    int first, second;
    float share;

    Neighbours(int position, float step, int extent) {
        const float exact = scalar::maximum((static_cast<float>(position) + 0.5F) * step - 0.5F, 0.0F);
        first = scalar::minimum(static_cast<int>(exact), extent - 1);
        second = scalar::minimum(first + 1, extent - 1);
        share = exact - static_cast<float>(first);
    }

    [[nodiscard]] float blend(float a, float b) const { return a + (b - a) * share; }
};

/// Bilinear, and rounded to whole levels as in an 8-bit cv::resize.
template <bool Grey>
Pixel resampleFrame(const FrameRecord& frame, int x, int y, const Pixel& border) {
    if (x < frame.left || x >= frame.right || y < frame.top || y >= frame.bottom) return border;
    const Neighbours across(x - frame.left, frame.stepX, frame.width);
    const Neighbours down(y - frame.top, frame.stepY, frame.height);
    const Pixel corners[] = {
        pixelAt<Grey>(frame, across.first, down.first), pixelAt<Grey>(frame, across.second, down.first),
        pixelAt<Grey>(frame, across.first, down.second), pixelAt<Grey>(frame, across.second, down.second)};
    Pixel result{};
    for (int c = 0; c < 3; ++c) {
        result.of[c] = floorf(0.5F + down.blend(across.blend(corners[0].of[c], corners[1].of[c]),
                                                across.blend(corners[2].of[c], corners[3].of[c])));
    }
    return result;
}

}  // namespace cv::dnn_cuda::kernels
