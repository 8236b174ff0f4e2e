#include "opencv2/dnn_cuda/csl/launch.hpp"

#include <algorithm>

#include <cuda_runtime.h>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda::csl {

ExecutionPolicy makePolicy(KernelView kernel, std::size_t workItems, std::size_t sharedBytes) {
    constexpr std::size_t kWarp = 32;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel.get()));
    int multiprocessors = 0;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, currentDevice()));

    const std::size_t largest = std::min<std::size_t>(attributes.maxThreadsPerBlock, roundUp(workItems, kWarp));
    std::size_t bestThreads = kWarp;
    std::size_t bestBlocks = 0;
    for (std::size_t threads = kWarp; threads <= largest; threads += kWarp) {
        int blocks = 0;
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel.get(), narrow<int>(threads), sharedBytes));
        if (blocks * threads > bestBlocks * bestThreads) {
            bestThreads = threads;
            bestBlocks = blocks;
        }
    }
    if (workItems > 0 && bestBlocks == 0) fail("the kernel can't run with {} bytes of shared memory", sharedBytes);
    const std::size_t grid = std::min(bestBlocks * multiprocessors, ceilDiv(workItems, bestThreads));
    return {.grid = narrow<unsigned>(grid), .block = narrow<unsigned>(bestThreads), .sharedBytes = sharedBytes};
}

int residentClusters(KernelView kernel, const ExecutionPolicy& policy, unsigned blocks) {
    cudaLaunchAttribute size{.id = cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {blocks, 1, 1};
    const cudaLaunchConfig_t config{.gridDim = blocks,
                                    .blockDim = policy.block,
                                    .dynamicSmemBytes = policy.sharedBytes,
                                    .attrs = &size,
                                    .numAttrs = 1};
    int clusters = 0;
    check(cudaOccupancyMaxActiveClusters(&clusters, kernel.get(), &config));
    return clusters;
}

void launchKernelIndirect(KernelView kernel, const ExecutionPolicy& policy, StreamView stream, void** arguments) {
    if (policy.grid.x == 0 || policy.grid.y == 0 || policy.grid.z == 0) return;
    std::array<cudaLaunchAttribute, 2> attributes{};
    unsigned count = 0;
    if (policy.start == Start::Early) {
        attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
        attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    if (policy.sharedPercent >= 0) {
        attributes[count].id = cudaLaunchAttributePreferredSharedMemoryCarveout;
        attributes[count++].val.sharedMemCarveout = policy.sharedPercent;
    }
    const cudaLaunchConfig_t config{.gridDim = policy.grid,
                                    .blockDim = policy.block,
                                    .dynamicSmemBytes = policy.sharedBytes,
                                    .stream = stream.get(),
                                    .attrs = attributes.data(),
                                    .numAttrs = count};
    check(cudaLaunchKernelExC(&config, kernel.get(), arguments));
}

}  // namespace cv::dnn_cuda::csl
