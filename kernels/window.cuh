#pragma once

#include "body.cuh"

// Pooling and depthwise convolution: a thread walks the window of one pixel, for a vector of channels.
namespace cv::dnn_cuda::kernels {

enum class WindowKind { Sum, Max, ArgMax, Depthwise };

/// The spatial axes of the space start at Config::kFirstSpatial. The operands don't move along them.
template <class Config>
struct WindowArguments {
    Operand<typename Config::Input, Config::kRank> input;
    SlidingAxis axes[Config::Window::kRank];
    Operand<typename Config::Weight, Config::kRank> weights;
    Int64 tapPitch;
    Int64 vectors;
    Literal<typename Config::Sum> identity;
};

template <class Config, class Body>
__device__ void window(const WindowArguments<Config>& arguments, const Body& body) {
    using Window = Config::Window;
    using Sum = Config::Sum;
    constexpr int kWidth = Body::kWidth;
    constexpr int kLast = Body::kRank - 1;
    constexpr bool kWeighted = Config::kKind == WindowKind::Depthwise;

    const Index vector = static_cast<Index>(blockIdx.x) * Config::kThreads + static_cast<Index>(threadIdx.x);
    const bool wanted = vector < arguments.vectors;
    Coord<Body::kRank> at;
    body.space.template locate<0, Body::kRank>((wanted ? vector : 0) * kWidth, at);
    typename Body::Loaded loaded;
    body.loadConstants(at, loaded);

    const auto loadWeights = [&](int tap) {
        return arguments.weights.template load<kWidth, Lanes::Dense, kLast>(
            at, tap * static_cast<Index>(arguments.tapPitch));
    };
    Vec<typename Config::Weight, kWidth> early[Config::kPreloadsWeights ? Window::kCount : 1];
    if constexpr (Config::kPreloadsWeights) {
#pragma unroll
        for (int tap = 0; tap < Window::kCount; ++tap) early[tap] = loadWeights(tap);
    }
    awaitPrevious();
    body.loadVariables(at, loaded);

    const Sum identity = arguments.identity.value;
    Vec<Sum, kWidth> total = filled<Sum, kWidth>(identity);
    Vec<Int64, kWidth> winners = filled<Int64, kWidth>(-1);
#pragma unroll Config::kUnroll
    for (int tap = 0; tap < Window::kCount; ++tap) {
        const auto within = Window::locate(tap);
        bool inside = true;
        Index offset = 0;
        Index pixel = 0;
#pragma unroll
        for (int axis = 0; axis < Window::kRank; ++axis) {
            const SlidingAxis& sliding = arguments.axes[axis];
            const Index position = sliding.origin(at[Config::kFirstSpatial + axis]) + sliding.reach(within[axis]);
            inside = inside && sliding.contains(position);
            offset += sliding.offset(position);
            pixel = pixel * static_cast<Index>(sliding.extent) + position;
        }
        // Padding reads as the identity, with no branch, so that the loads of all taps overlap.
        auto stored = convertLanes<typename Config::Input, kWidth>(Vec<Sum, 1>{identity});
        if (inside) stored = arguments.input.template load<kWidth, Lanes::Dense, kLast>(at, offset);
        const auto values = convertLanes<Sum, kWidth>(stored);

        if constexpr (kWeighted) {
            const auto weights = convertLanes<Sum, kWidth>(
                Config::kPreloadsWeights ? early[Config::kPreloadsWeights ? tap : 0] : loadWeights(tap));
#pragma unroll
            for (int i = 0; i < kWidth; ++i) total[i] = scalar::add(total[i], scalar::multiply(values[i], weights[i]));
        } else {
#pragma unroll
            for (int i = 0; i < kWidth; ++i) {
                if (inside && (winners[i] < 0 || scalar::sortsBefore(total[i], values[i]))) winners[i] = pixel;
                total[i] = Config::kKind == WindowKind::Sum ? scalar::add(total[i], values[i])
                                                            : scalar::maximum(total[i], values[i]);
            }
        }
    }
    if (!wanted) return;
    if constexpr (Config::kKind == WindowKind::ArgMax) {
        body.store(at, body.evaluate(at, loaded, winners));
    } else {
        body.store(at, body.evaluate(at, loaded, total));
    }
}

}  // namespace cv::dnn_cuda::kernels
