#pragma once

#include "cluster.cuh"

// Hopper's copy engine (TMA) brings a box of a tensor to shared memory, with zeros for what lies outside the tensor.
// One thread asks for it, and a counter tells when it has arrived.
namespace cv::dnn_cuda::kernels {

/// The engine's description of a tensor and of its boxes; see csl/tensor_map.hpp.
struct alignas(64) TensorMap {
    UInt64 opaque[16];

    /// Fetches the description ahead of the first copy.
    __device__ void prefetch() const { asm volatile("prefetch.tensormap [%0];" ::"l"(this) : "memory"); }

    __device__ void copyBox(void* to, ArrivalCounter counter, int column, int row) const {
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
            "[%4];" ::"r"(sharedAddress(to)),
            "l"(this), "r"(column), "r"(row), "r"(counter.address())
            : "memory");
    }

    /// To the same place in each block of the cluster that has a bit in `blocks`.
    __device__ void broadcastBox(void* to, ArrivalCounter counter, int column, int row, unsigned blocks) const {
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], "
            "[%1, {%2, %3}], [%4], %5;" ::"r"(sharedAddress(to)),
            "l"(this), "r"(column), "r"(row), "r"(counter.address()), "h"(static_cast<unsigned short>(blocks))
            : "memory");
    }

    /// From a csl::DealtMatrix, starting at one of its hands.
    __device__ void copyHands(void* to, ArrivalCounter counter, int column, int hand) const {
        asm volatile(
            "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], "
            "[%1, {%2, 0, 0, 0, %3}], [%4];" ::"r"(sharedAddress(to)),
            "l"(this), "r"(column), "r"(hand), "r"(counter.address())
            : "memory");
    }

    /// A rectangle of pixels, whose corner is at `origin` (image, y, x).
    __device__ void copyPatch(void* to, ArrivalCounter counter, int channel, Vec<int, 3> origin) const {
        asm volatile(
            "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4, %5}], "
            "[%6];" ::"r"(sharedAddress(to)),
            "l"(this), "r"(channel), "r"(origin[2]), "r"(origin[1]), "r"(origin[0]), "r"(counter.address())
            : "memory");
    }

    /// One tap of successive windows. The first window's corner is at `origin` (image, y, x), and the tap `reach` in.
    __device__ void copyTaps(void* to, ArrivalCounter counter, int channel, Vec<int, 3> origin,
                             Vec<unsigned short, 2> reach) const {
        asm volatile(
            "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], "
            "[%1, {%2, %3, %4, %5}], [%6], {%7, %8};" ::"r"(sharedAddress(to)),
            "l"(this), "r"(channel), "r"(origin[2]), "r"(origin[1]), "r"(origin[0]), "r"(counter.address()),
            "h"(reach[1]), "h"(reach[0])
            : "memory");
    }
};

}  // namespace cv::dnn_cuda::kernels
