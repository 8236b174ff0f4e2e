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

/// The windows of one thread. Config::Patch is what they cover together, with rows Config::kRowUnit apart. In those
/// rows, each window starts Config::kRowStride below the last, and has its taps Config::kRowDilation apart.
template <class Config, int Width>
class Windows {
    using Sum = Config::Sum;
    using Patch = Config::Patch;
    using Weights = Vec<typename Config::Weight, Width>;
    static constexpr int kTaps = Config::Window::kCount;
    static constexpr int kLast = Config::kRank - 1;

public:
    __device__ Windows(const WindowArguments<Config>& arguments, const Coord<Config::kRank>& first)
        : arguments_(arguments), first_(first) {
#pragma unroll
        for (int tap = 0; tap < (Config::kPreloadsWeights ? kTaps : 0); ++tap) weights_[tap] = loadWeights(tap);
#pragma unroll
        for (int output = 0; output < Config::kOutputs; ++output) {
            totals_[output] = filled<Sum, Width>(arguments.identity.value);
            winners_[output] = filled<Int64, Width>(-1);
        }
    }

    /// All loads of a batch are issued before the first is used, so that they share one trip to memory.
    __device__ void walk() {
#pragma unroll Config::kUnroll
        for (int start = 0; start < Patch::kCount; start += Config::kBatch) {
            Sample samples[Config::kBatch];
#pragma unroll
            for (int i = 0; i < Config::kBatch; ++i) samples[i] = load(start + i);
#pragma unroll
            for (int i = 0; i < Config::kBatch * Config::kOutputs; ++i) {
                add(i % Config::kOutputs, start + i / Config::kOutputs, samples[i / Config::kOutputs]);
            }
        }
    }

    __device__ auto result(int output) const {
        if constexpr (Config::kKind == WindowKind::ArgMax) {
            return winners_[output];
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
    __device__ Sample load(int index) const {
        const auto within = Patch::locate(index);
        bool inside = index < Patch::kCount;
        Index offset = arguments_.input.offset(first_);
        Index pixel = 0;
#pragma unroll
        for (int axis = 0; axis < Patch::kRank; ++axis) {
            const SlidingAxis& sliding = arguments_.axes[axis];
            const Index position = sliding.origin(first_[Config::kFirstSpatial + axis]) +
                                   (axis == 0 ? within[0] * Config::kRowUnit : sliding.reach(within[axis]));
            inside = inside & sliding.contains(position);
            offset += sliding.offset(position);
            pixel = pixel * static_cast<Index>(sliding.extent) + position;
        }
        const auto identity = convertLanes<typename Config::Input, Width>(Vec<Sum, 1>{arguments_.identity.value});
        return {loadWordsIf<Width>(inside, arguments_.input.data + offset, bitCast<decltype(Sample::words)>(identity)),
                inside ? pixel : -1};
    }

    __device__ void add(int output, int index, const Sample& sample) {
        constexpr int kRowTaps = Patch::kCount / Config::kPatchRows;
        const int row = index / kRowTaps - output * Config::kRowStride;
        const int tap = row / Config::kRowDilation * kRowTaps + index % kRowTaps;
        if (row < 0 || row % Config::kRowDilation != 0 || tap >= kTaps) return;

        const auto values = convertLanes<Sum, Width>(bitCast<Vec<typename Config::Input, Width>>(sample.words));
        Vec<Sum, Width>& totals = totals_[output];
        if constexpr (Config::kKind == WindowKind::Depthwise) {
            const auto weights = convertLanes<Sum, Width>(weightsAt(tap));
#pragma unroll
            for (int i = 0; i < Width; ++i) totals[i] = scalar::add(totals[i], scalar::multiply(values[i], weights[i]));
        } else {
            if constexpr (Config::kKind == WindowKind::ArgMax) challenge(output, values, sample.pixel);
#pragma unroll
            for (int i = 0; i < Width; ++i)
                totals[i] = Config::kKind == WindowKind::Sum ? scalar::add(totals[i], values[i])
                                                             : scalar::maximum(totals[i], values[i]);
        }
    }

    __device__ void challenge(int output, const Vec<Sum, Width>& values, Index pixel) {
#pragma unroll
        for (int i = 0; i < Width; ++i) {
            Int64& winner = winners_[output][i];
            if (pixel >= 0 && (winner < 0 || scalar::sortsBefore(totals_[output][i], values[i]))) winner = pixel;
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
    Vec<Sum, Width> totals_[Config::kOutputs];
    Vec<Int64, Width> winners_[Config::kOutputs];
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
