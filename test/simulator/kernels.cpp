// An image is its source, which says how large each kernel's parameter is. A launch only checks the pointers in that.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <list>
#include <string>
#include <vector>

#include <cuda.h>
#include <nvrtc.h>

#include "simulator.hpp"

using namespace cv::dnn_cuda::simulator;

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier)
    std::string source;
};

struct CUkern_st {
    std::size_t words;
};

struct CUlib_st {
    std::string source;
    std::list<CUkern_st> kernels;
};

struct CUgraphNode_st {
    std::size_t index;
};

namespace {

using Words = std::vector<std::uint64_t>;

Words argumentsOf(const void* kernel, void** arguments) {
    const auto* const first = static_cast<const std::uint64_t*>(arguments[0]);
    return {first, first + static_cast<const CUkern_st*>(kernel)->words};
}

/// Such images must never be found by a real GPU.
[[gnu::constructor]] void useOwnCache() { setenv("DNN_CUDA_CACHE", SIMULATED_CACHE, 1); }

CUresult encodeTensorMap(CUtensorMap* map, CUtensorMapDataType, cuuint32_t, void* address) {
    *map = {{reinterpret_cast<std::uint64_t>(address)}};
    return CUDA_SUCCESS;
}

}  // namespace

struct CUgraph_st {
    std::list<CUgraphNode_st> nodes;
    std::vector<Words> arguments;
};

struct CUgraphExec_st {
    std::vector<Words> arguments;
    int device = currentDevice();
};

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int, const char* const*,
                               const char* const*) {
    *program = new _nvrtcProgram{source};
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
    delete *program;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram, int, const char* const*) { return NVRTC_SUCCESS; }

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
    *size = program->source.size();
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
    std::ranges::copy(program->source, image);
    return NVRTC_SUCCESS;
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
    return answer(library, new CUlib_st{static_cast<const char*>(image)});
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return destroy(library); }

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
    // The kernels that are not generated take a pointer first.
    constexpr std::string_view kSize = "sizeof(Parameter) == ";
    const std::size_t size = library->source.find(kSize, library->source.find(name));
    const std::size_t bytes =
        size == std::string::npos ? sizeof(void*) : std::strtoul(&library->source[size + kSize.size()], nullptr, 10);
    return answer(kernel, &library->kernels.emplace_back(CUkern_st{bytes / sizeof(std::uint64_t)}));
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) { return answer(attributes, {}); }
cudaError_t cudaFuncSetAttribute(const void*, cudaFuncAttribute, int) { return cudaSuccess; }

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned, unsigned long long,
                                             cudaDriverEntryPointQueryResult*) {
    return answer(function, std::string_view(name).starts_with("cuTensorMapEncode")
                                ? reinterpret_cast<void*>(&encodeTensorMap)
                                : nullptr);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
    require(deviceOf(config->stream) == currentDevice(), "a kernel is launched on another device's stream");
    requireLive(argumentsOf(kernel, arguments), currentDevice());
    return cudaSuccess;
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned) { return answer(graph, new CUgraph_st); }
cudaError_t cudaStreamBeginCapture(cudaStream_t, cudaStreamCaptureMode) { return cudaSuccess; }
cudaError_t cudaStreamEndCapture(cudaStream_t, cudaGraph_t* graph) { return cudaGraphCreate(graph, 0); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return destroy(graph); }

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t*, std::size_t,
                                   const cudaKernelNodeParams* launch) {
    graph->arguments.push_back(argumentsOf(launch->func, launch->kernelParams));
    return answer(node, &graph->nodes.emplace_back(CUgraphNode_st{graph->nodes.size()}));
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t, cudaKernelNodeAttrID, const cudaKernelNodeAttrValue*) {
    return cudaSuccess;
}
cudaError_t cudaGraphAddDependencies(cudaGraph_t, const cudaGraphNode_t*, const cudaGraphNode_t*,
                                     const cudaGraphEdgeData*, std::size_t) {
    return cudaSuccess;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* exec, cudaGraph_t graph, unsigned long long) {
    return answer(exec, new CUgraphExec_st{graph->arguments});
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec) { return destroy(exec); }

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
    return answer(&exec->arguments.at(node->index), argumentsOf(launch->func, launch->kernelParams));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream) {
    require(deviceOf(stream) == exec->device, "a graph is launched on another device's stream");
    for (const Words& words : exec->arguments) requireLive(words, exec->device);
    return cudaSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
