#pragma once

#include "vector.cuh"

// Copies from global to shared memory that pass no register. Before sm_80 they are plain, and done at once.
namespace cv::dnn_cuda::kernels {

__device__ inline unsigned sharedAddress(const void* pointer) {
    return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Copies the first `bytes` of 16, and fills the rest with zeros. All 16 must be addressable.
__device__ inline void copyAsync(uint4* to, const void* from, int bytes) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(sharedAddress(to)), "l"(from),
                 "r"(bytes)
                 : "memory");
#else
    auto words = loadVector<4>(static_cast<const unsigned*>(from));
#pragma unroll
    for (int i = 0; i < 4; ++i) words[i] &= __funnelshift_lc(~0U, 0, max(8 * (bytes - 4 * i), 0));
    *to = bitCast<uint4>(words);
#endif
}

/// Closes a group of copies.
__device__ inline void commitCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until all but this thread's last `Pending` groups have arrived.
template <int Pending>
__device__ void awaitCopies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace cv::dnn_cuda::kernels
