#pragma once

#include "opencv2/dnn_cuda/csl/graph.hpp"
#include "opencv2/dnn_cuda/csl/memory.hpp"
#include "plan/toolchain.hpp"

namespace cv::dnn_cuda {

/// Turns recipes into work on one stream, with scratch memory of its own.
class Launcher {
public:
    Launcher(Toolchain& toolchain, csl::StreamView stream) : toolchain_(toolchain), stream_(stream) {}

    [[nodiscard]] Toolchain& toolchain() const { return toolchain_; }
    [[nodiscard]] csl::StreamView stream() const { return stream_; }
    /// The new one must come after the work so far.
    void setStream(csl::StreamView stream) { stream_ = stream; }

    /// Scratch memory of at least this size. It may have moved.
    std::byte* reserveScratch(std::size_t bytes);
    /// Waits for the work so far, and gives back what is beyond this size.
    void shrinkScratch(std::size_t bytes);
    [[nodiscard]] std::size_t scratchBytes() const { return scratch_.span().size(); }

    void enqueue(const Recipe& recipe, const Addresses& addresses);

    /// Returns a node for each launch.
    std::vector<csl::GraphNode> add(csl::Graph& graph, const Recipe& recipe, const Addresses& addresses,
                                    std::vector<csl::GraphNode> after);

    /// Gives those nodes new addresses. False if a library's work among them can't take those.
    [[nodiscard]] bool update(csl::GraphExec& graph, const std::vector<csl::GraphNode>& nodes, const Recipe& recipe,
                              const Addresses& addresses);

    /// The microseconds that a recipe takes when it runs again and again, each time after itself.
    [[nodiscard]] double timeAlone(const Step& step, const Recipe& recipe, Addresses addresses);

private:
    template <class Use>
    auto withBound(const KernelLaunch& launch, const Addresses& addresses, const Use& use);

    Toolchain& toolchain_;
    csl::StreamView stream_;
    csl::Workspace scratch_;
};

/// The microseconds of one launch: the least of a few tries, each of `launches` launches in a row.
[[nodiscard]] double timeGraph(const csl::GraphExec& graph, csl::StreamView stream, int launches);

}  // namespace cv::dnn_cuda
