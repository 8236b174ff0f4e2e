#pragma once

#include "body.cuh"

namespace cv::dnn_cuda::kernels {

/// Blocks that run at once and can read each other's shared memory (sm_90 on). A cluster of one is a plain block.
template <int Size>
struct Cluster {
    /// A barrier for all of their threads, which also makes their writes visible to each other.
    __device__ static void synchronize() {
        if constexpr (Size == 1) {
            __syncthreads();
        } else {
            asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
        }
    }

    /// A block's shared memory goes when it ends, so none may end while another still reads it.
    __device__ static void leave() {
        if constexpr (Size > 1) asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
    }

    /// The same place in another block's shared memory.
    template <class T>
    __device__ static const T* inBlock(const T* own, int block) {
        if constexpr (Size > 1) asm("mapa.u64 %0, %0, %1;" : "+l"(own) : "r"(block));
        return own;
    }
};

}  // namespace cv::dnn_cuda::kernels
