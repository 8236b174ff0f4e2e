#include "opencv2/dnn_cuda/csl/graph.hpp"

#include <exception>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/older_cuda.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda::csl {
namespace {

using UniqueGraph = Unique<cudaGraph_t, cudaGraphDestroy>;

cudaKernelNodeParams nodeParameters(KernelView kernel, const ExecutionPolicy& policy, void** arguments) {
    return {.func = const_cast<void*>(kernel.get()),
            .gridDim = policy.grid,
            .blockDim = policy.block,
            .sharedMemBytes = narrow<unsigned>(policy.sharedBytes),
            .kernelParams = arguments,
            .extra = nullptr};
}

UniqueGraph capture(const std::function<void(StreamView)>& enqueue) {
    constexpr int kAttempts = 100;
    for (int attempt = 1;; ++attempt) {
        const Stream stream;
        check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeRelaxed));
        std::exception_ptr failure;
        try {
            enqueue(stream);
        } catch (...) {
            failure = std::current_exception();
        }
        cudaGraph_t captured = nullptr;
        const cudaError_t status = cudaStreamEndCapture(stream.get(), &captured);
        UniqueGraph graph(captured);
        if (status == cudaErrorStreamCaptureInvalidated && attempt < kAttempts) {
            static_cast<void>(cudaGetLastError());
            continue;
        }
        if (failure) std::rethrow_exception(failure);
        check(status);
        return graph;
    }
}

}  // namespace

Graph::Graph() {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0));
    graph_.reset(graph);
}

GraphNode Graph::addKernel(KernelView kernel, const ExecutionPolicy& policy, void** arguments,
                           std::span<const GraphNode> after) {
    const cudaKernelNodeParams parameters = nodeParameters(kernel, policy, arguments);
    GraphNode node{.isKernel = true};
    check(cudaGraphAddKernelNode(&node.handle, get(), nullptr, 0, &parameters));
    if (policy.sharedPercent >= 0) {
        cudaLaunchAttributeValue value{};
        value.sharedMemCarveout = policy.sharedPercent;
        check(cudaGraphKernelNodeSetAttribute(node.handle, cudaLaunchAttributePreferredSharedMemoryCarveout, &value));
    }
    for (const GraphNode& earlier : after) connect(earlier, node, policy.start);
    return node;
}

GraphNode Graph::addCaptured(const std::function<void(StreamView)>& enqueue, std::span<const GraphNode> after) {
    GraphNode node;
    check(cudaGraphAddChildGraphNode(&node.handle, get(), nullptr, 0, capture(enqueue).get()));
    for (const GraphNode& earlier : after) connect(earlier, node, Start::AfterPrevious);
    return node;
}

void Graph::connect(GraphNode from, GraphNode to, Start start) {
    cudaGraphEdgeData edge{};
    if (start == Start::Early && from.isKernel) {
        edge.from_port = cudaGraphKernelNodePortProgrammatic;
        edge.type = cudaGraphDependencyTypeProgrammatic;
    }
    check(cudaGraphAddDependencies(graph_.get(), &from.handle, &to.handle, &edge, 1));
}

GraphExec::GraphExec(Graph graph) : graph_(std::move(graph)) {
    cudaGraphExec_t exec = nullptr;
    check(cudaGraphInstantiate(&exec, graph_.get(), 0));
    exec_.reset(exec);
}

void GraphExec::launch(StreamView stream) const { check(cudaGraphLaunch(exec_.get(), stream.get())); }

void GraphExec::update(GraphNode node, KernelView kernel, const ExecutionPolicy& policy, void** arguments) {
    const cudaKernelNodeParams parameters = nodeParameters(kernel, policy, arguments);
    check(cudaGraphExecKernelNodeSetParams(exec_.get(), node.handle, &parameters));
}

bool GraphExec::update(GraphNode node, const std::function<void(StreamView)>& enqueue) {
    if (cudaGraphExecChildGraphNodeSetParams(exec_.get(), node.handle, capture(enqueue).get()) == cudaSuccess)
        return true;
    static_cast<void>(cudaGetLastError());
    return false;
}

}  // namespace cv::dnn_cuda::csl
