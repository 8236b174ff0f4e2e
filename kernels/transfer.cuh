#pragma once

/// Reads pinned host memory. Right after the CPU wrote it, while it is still in the cores' caches, this is about
/// twice as fast as the copy engine.
extern "C" __global__ void transferKernel(uint4* to, const uint4* from, unsigned count) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) to[i] = from[i];
}
