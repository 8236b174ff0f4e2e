#pragma once

#include "async_copy.cuh"

// Blocks of a cluster run at once, and can write to each other's shared memory (sm_90 on).
namespace cv::dnn_cuda::kernels {

/// Counts the bytes that asynchronous writes bring to a block. Waiting for it needs no fence, unlike a barrier
/// of the cluster, whose fence costs about a microsecond.
class ArrivalCounter {
public:
    /// `word` is in shared memory.
    __device__ explicit ArrivalCounter(UInt64* word) : address_(sharedAddress(word)) {}

    /// By one thread, before the cluster meets. A phase takes so many calls of `expect` or `arrive`.
    __device__ void reset(int arrivals = 1) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address_), "r"(arrivals) : "memory");
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }

    /// By one thread, once for each phase.
    __device__ void expect(int bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address_), "r"(bytes) : "memory");
    }

    __device__ void arrive() const {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address_) : "memory");
    }

    __device__ void await(int phase) const {
        for (unsigned arrived = 0; arrived == 0;) {
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                         : "=r"(arrived)
                         : "r"(address_), "r"(phase % 2)
                         : "memory");
        }
    }

    /// Copies shared memory to another block of the cluster, at the place that `to` has here, and counts it there.
    /// The source must be published, and must stay until that block has it.
    __device__ void send(int block, const void* to, const void* from, int bytes) const {
        asm volatile(
            "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                inBlock(sharedAddress(to), block)),
            "r"(sharedAddress(from)), "r"(bytes), "r"(inBlock(address_, block))
            : "memory");
    }

    __device__ unsigned address() const { return address_; }

private:
    __device__ static unsigned inBlock(unsigned address, int block) {
        asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(block));
        return address;
    }

    unsigned address_;
};

/// Lets copies see what this warp has written to shared memory.
__device__ inline void publishFromWarp() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
}

/// The two halves of a meeting of all of the cluster's threads. After it, each block's counters are ready.
__device__ inline void arriveInCluster() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
__device__ inline void awaitCluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

}  // namespace cv::dnn_cuda::kernels
