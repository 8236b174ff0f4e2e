#pragma once

/// Reads pinned host memory. Right after the CPU wrote it, while it is still in the cores' caches, this is about
/// twice as fast as the copy engine.
extern "C" __global__ void pullKernel(uint4* to, const uint4* from, unsigned count) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) to[i] = from[i];
}

struct Parcel {
    unsigned words[256];
};

/// Stores its own argument, which a launch or a capture has copied: no host memory needs to last.
extern "C" __global__ void storeKernel(unsigned* to, const __grid_constant__ Parcel parcel) {
    to[threadIdx.x] = parcel.words[threadIdx.x];
}
