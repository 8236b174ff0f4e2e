#pragma once

#include "body.cuh"

// Pooling and depthwise convolution. A thread takes a vector of channels at Config::kOutputs pixels, one below the
// other, so that it reads the rows which their windows share only once.
namespace cv::dnn_cuda::kernels {

enum class WindowKind { Sum, Max, ArgMax, Depthwise };

/// The spatial axes of the space start at Config::kFirstSpatial. The operands don't move along them.
template <class Config>
struct WindowArguments {
    Operand<typename Config::Input, Config::kRank> input;
    SlidingAxis axes[Config::Window::kRank];
    Operand<typename Config::Weight, Config::kRank> weights;
    Int64 tapPitch;
    Space<Config::kRank> threads;  ///< the space, with each thread's pixels as one
    Int64 vectors;
    Literal<typename Config::Sum> identity;
};

/// The windows of one thread, which it walks line by line. A line is a column of Config::kLineTaps taps, and those of
/// all windows together cover Config::kLinePoints points, Config::kRowUnit rows apart. Among these points, each window
/// starts Config::kRowStride below the last, and has its taps Config::kRowDilation apart.
template <class Config, int Width>
class Windows {
    using Sum = Config::Sum;
    using Window = Config::Window;
    using Values = Vec<Sum, Width>;
    using Weights = Vec<typename Config::Weight, Width>;
    static constexpr int kTaps = Window::kCount;
    static constexpr int kLines = kTaps / Config::kLineTaps;
    static constexpr int kLast = Config::kRank - 1;
    static constexpr bool kSums = Config::kKind == WindowKind::Sum || Config::kKind == WindowKind::Depthwise;

public:
    __device__ Windows(const WindowArguments<Config>& arguments, const Coord<Config::kRank>& first)
        : arguments_(arguments), first_(first) {
#pragma unroll
        for (int tap = 0; tap < (Config::kPreloadsWeights ? kTaps : 0); ++tap) weights_[tap] = loadWeights(tap);
#pragma unroll
        for (int output = 0; output < Config::kOutputs; ++output) {
            totals_[output] = filled<Sum, Width>(arguments.identity.value);
        }
    }

    /// All loads of a batch of lines are issued before the first is used, so that they share one trip to memory.
    __device__ void walk() {
#pragma unroll Config::kUnroll
        for (int start = 0; start < kLines; start += Config::kBatch) {
            Sample samples[Config::kBatch][Config::kLinePoints];
#pragma unroll
            for (int i = 0; i < Config::kBatch * Config::kLinePoints; ++i)
                samples[i % Config::kBatch][i / Config::kBatch] = load(start + i % Config::kBatch, i / Config::kBatch);
#pragma unroll
            for (int line = 0; line < Config::kBatch; ++line) {
                if (start + line < kLines) addLine(start + line, samples[line]);
            }
        }
    }

    __device__ auto result(int output) const {
        if constexpr (Config::kKind == WindowKind::ArgMax) {
            return winners_;
        } else {
            return totals_[output];
        }
    }

private:
    struct Sample {
        Words<typename Config::Input, Width> words;
        Index pixel;  ///< negative in the padding
    };

    __device__ Weights loadWeights(int tap) const {
        return arguments_.weights.template load<Width, Lanes::Dense, kLast>(
            first_, tap * static_cast<Index>(arguments_.tapPitch));
    }

    /// Padding reads as the identity.
    __device__ Sample load(int line, int point) const {
        const auto within = Window::locate(line);
        bool inside = line < kLines;
        Index offset = arguments_.input.offset(first_);
        Index pixel = 0;
#pragma unroll
        for (int axis = 0; axis < Window::kRank; ++axis) {
            const SlidingAxis& sliding = arguments_.axes[axis];
            const Index position =
                sliding.origin(first_[Config::kFirstSpatial + axis]) +
                (axis == 0 && Config::kOutputs > 1 ? point * Config::kRowUnit : sliding.reach(within[axis]));
            inside = inside & sliding.contains(position);
            offset += sliding.offset(position);
            pixel = pixel * static_cast<Index>(sliding.extent) + position;
        }
        const auto identity = convertLanes<typename Config::Input, Width>(Vec<Sum, 1>{arguments_.identity.value});
        return {loadWordsIf<Width>(inside, arguments_.input.data + offset, bitCast<decltype(Sample::words)>(identity)),
                inside ? pixel : -1};
    }

    __device__ void addLine(int line, const Sample (&samples)[Config::kLinePoints]) {
        Values values[Config::kLinePoints];
#pragma unroll
        for (int point = 0; point < Config::kLinePoints; ++point)
            values[point] = convertLanes<Sum, Width>(bitCast<Vec<typename Config::Input, Width>>(samples[point].words));
        if constexpr (Config::kKind == WindowKind::ArgMax) challenge(values[0], samples[0].pixel);
#pragma unroll
        for (int row = 0; row < Config::kLineTaps; ++row) {
            Values weights;
            if constexpr (Config::kKind == WindowKind::Depthwise)
                weights = convertLanes<Sum, Width>(weightsAt(row * kLines + line));
#pragma unroll
            for (int i = 0; i < Config::kOutputs * Width; ++i) {
                Sum& total = totals_[i / Width][i % Width];
                Sum value = values[i / Width * Config::kRowStride + row * Config::kRowDilation][i % Width];
                if constexpr (Config::kKind == WindowKind::Depthwise)
                    value = scalar::multiply(value, weights[i % Width]);
                total = kSums ? scalar::add(total, value) : scalar::maximum(total, value);
            }
        }
    }

    /// With one window alone, whose taps then come in order.
    __device__ void challenge(const Values& values, Index pixel) {
#pragma unroll
        for (int i = 0; i < Width; ++i) {
            Int64& winner = winners_[i];
            if (pixel >= 0 && (winner < 0 || scalar::sortsBefore(totals_[0][i], values[i]))) winner = pixel;
        }
    }

    __device__ Weights weightsAt(int tap) const {
        if constexpr (Config::kPreloadsWeights) {
            return weights_[tap];
        } else {
            return loadWeights(tap);
        }
    }

    const WindowArguments<Config>& arguments_;
    Coord<Config::kRank> first_;
    Weights weights_[Config::kPreloadsWeights ? kTaps : 1];
    Values totals_[Config::kOutputs];
    Vec<Int64, Width> winners_ = filled<Int64, Width>(-1);
};

template <class Config, class Body>
__device__ void window(const WindowArguments<Config>& arguments, const Body& body) {
    constexpr int kDown = Config::kFirstSpatial;
    const Index vector = static_cast<Index>(blockIdx.x) * Config::kThreads + static_cast<Index>(threadIdx.x);
    const bool exists = vector < arguments.vectors;
    Coord<Body::kRank> first;
    arguments.threads.template locate<0, Body::kRank>((exists ? vector : 0) * Body::kWidth, first);
    first[kDown] *= Config::kOutputs;
    const Index height = body.space.extents[kDown].value();

    Windows<Config, Body::kWidth> windows(arguments, first);
    Coord<Body::kRank> at[Config::kOutputs];
    typename Body::Loaded loaded[Config::kOutputs];
#pragma unroll
    for (int i = 0; i < Config::kOutputs; ++i) {
        at[i] = first;
        at[i][kDown] = min(first[kDown] + i, height - 1);
        body.loadConstants(at[i], loaded[i]);
    }
    awaitPrevious();
#pragma unroll
    for (int i = 0; i < Config::kOutputs; ++i) body.loadVariables(at[i], loaded[i]);
    windows.walk();
#pragma unroll
    for (int i = 0; i < Config::kOutputs; ++i) {
        const auto values = body.evaluate(at[i], loaded[i], windows.result(i));
        if (exists && first[kDown] + i < height) body.store(at[i], values);
    }
}

}  // namespace cv::dnn_cuda::kernels
