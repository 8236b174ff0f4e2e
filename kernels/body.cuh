#pragma once

#include "indexing.cuh"

// Every kernel is a template on a generated Body, which holds its fused expression (see plan/body_writer.hpp):
//
//   kRank, kWidth, space          the axes that the kernel walks, and how many elements a thread takes at once
//   Loaded                        the operands at one position
//   loadConstants, loadVariables  fill it; only the first may run before awaitPrevious()
//   evaluate(at, loaded, result)  the expression; one that reduces has run(row) instead
//   store(at, values)
namespace cv::dnn_cuda::kernels {

/// The weights of a later kernel, which this one starts on their way from DRAM to L2. Each block takes a share.
struct Upcoming {
    const char* data;
    Int64 bytes;
    Int64 share;

    __device__ void prefetch() const {
#if __CUDA_ARCH__ >= 900
        const Int64 first = blockIdx.x * share;
        if (threadIdx.x != blockDim.x - 1 || first >= bytes) return;
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(data + first),
                     "r"(static_cast<unsigned>(min(share, bytes - first))));
#endif
    }
};

/// A kernel's single parameter.
template <class Arguments, class Body>
struct Call {
    Arguments arguments;
    Body body;
    Upcoming upcoming;
};

/// Lets the next kernel start, then waits until the earlier ones have finished. Before it, a kernel may read
/// constants and nothing else. Every block must get here, or the kernels after it would not wait for those before.
__device__ inline void awaitPrevious() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Stands in for the result of a primitive where there is none.
struct NoResult {};

template <class Body, class Result>
__device__ void finish(const Body& body, const Coord<Body::kRank>& at, const Result& result) {
    typename Body::Loaded loaded;
    body.loadConstants(at, loaded);
    body.loadVariables(at, loaded);
    body.store(at, body.evaluate(at, loaded, result));
}

/// Tells the host that FP16 was not enough.
struct OverflowFlag {
    int* raised;

    template <int Width>
    __device__ void raiseUnlessWithin(float limit, const Vec<float, Width>& values) const {
        bool within = true;
        for (const float value : values.lanes) within = within && fabsf(value) <= limit;
        if (!within) *raised = 1;
    }
};

/// A number of the expression. They are arguments, so that one kernel serves all sizes.
template <class T>
struct alignas(8) Literal {
    T value;
};

// The ways to combine two elements.
// clang-format off
struct Add { template <class T> __device__ static T combine(T a, T b) { return scalar::add(a, b); } };
struct Multiply { template <class T> __device__ static T combine(T a, T b) { return scalar::multiply(a, b); } };
struct Minimum { template <class T> __device__ static T combine(T a, T b) { return scalar::minimum(a, b); } };
struct Maximum { template <class T> __device__ static T combine(T a, T b) { return scalar::maximum(a, b); } };
struct Replace { template <class T> __device__ static T combine(T, T b) { return b; } };
// clang-format on

inline constexpr int kWarp = 32;
inline constexpr unsigned kAllLanes = 0xffffffffU;

/// The block's dynamic shared memory.
template <class T>
__device__ T* sharedMemory() {
    extern __shared__ __align__(1024) uint4 words[];
    return reinterpret_cast<T*>(words);
}

}  // namespace cv::dnn_cuda::kernels
