// What CUDA 12's runtime lacks of the functions that csl calls.
#pragma once

#include <cuda_runtime_api.h>

#if CUDART_VERSION < 12080
struct CUlib_st;
#endif

namespace cv::dnn_cuda::csl {

#if CUDART_VERSION < 13000
inline cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                            const cudaGraphEdgeData* edges, size_t count) {
    return cudaGraphAddDependencies_v2(graph, from, to, edges, count);
}
#endif

#if CUDART_VERSION < 12080
using cudaLibrary_t = CUlib_st*;
using NoOptions = decltype(nullptr);

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, NoOptions, NoOptions, unsigned, NoOptions,
                                NoOptions, unsigned);
cudaError_t cudaLibraryUnload(cudaLibrary_t library);
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name);
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device);
#endif

}  // namespace cv::dnn_cuda::csl
