#pragma once

#include <functional>
#include <span>

#include "opencv2/dnn_cuda/csl/launch.hpp"

namespace cv::dnn_cuda::csl {

struct GraphNode {
    cudaGraphNode_t handle = nullptr;
    bool isKernel = false;
};

/// A CUDA graph, built node by node: unlike a stream capture, that can't be disturbed by other threads.
class Graph {
public:
    Graph();

    [[nodiscard]] cudaGraph_t get() const noexcept { return graph_.get(); }

    /// The arguments are copied. With Start::Early, the edges from other kernels are programmatic.
    GraphNode addKernel(KernelView kernel, const ExecutionPolicy& policy, void** arguments,
                        std::span<const GraphNode> after = {});

    /// Adds what `enqueue` puts on the stream that it is given, for libraries that offer no nodes.
    /// It is called again if another thread ruins the capture.
    GraphNode addCaptured(const std::function<void(StreamView)>& enqueue, std::span<const GraphNode> after = {});

private:
    void connect(GraphNode from, GraphNode to, Start start);

    Unique<cudaGraph_t, cudaGraphDestroy> graph_;
};

/// A graph that is ready to launch.
class GraphExec {
public:
    explicit GraphExec(Graph graph);

    void launch(StreamView stream) const;

    /// Changes a kernel's node for later launches.
    void update(GraphNode node, KernelView kernel, const ExecutionPolicy& policy, void** arguments);

    /// Likewise for a node that was captured. False if the new work has another form.
    [[nodiscard]] bool update(GraphNode node, const std::function<void(StreamView)>& enqueue);

private:
    Graph graph_;  // the nodes' handles live as long as it does
    Unique<cudaGraphExec_t, cudaGraphExecDestroy> exec_;
};

}  // namespace cv::dnn_cuda::csl
