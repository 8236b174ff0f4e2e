#pragma once

#include "opencv2/dnn_cuda/csl/graph.hpp"
#include "opencv2/dnn_cuda/csl/memory.hpp"
#include "plan/kernel_store.hpp"
#include "plan/libraries.hpp"
#include "support/options.hpp"

namespace cv::dnn_cuda {

/// Turns choices into recipes, and recipes into work on the device that was current when it was made.
class Launcher {
public:
    explicit Launcher(const Options& options);

    [[nodiscard]] const Machine& machine() const { return machine_; }
    [[nodiscard]] csl::StreamView stream() const { return stream_; }
    [[nodiscard]] KernelStore& kernels() { return kernels_; }
    /// That of kernels/transfer.cuh.
    [[nodiscard]] csl::KernelView transferKernel();
    [[nodiscard]] bool usesLibraries() const { return usesLibraries_; }

    /// Everything but the step that decides which choice is best.
    [[nodiscard]] std::string describe() const;

    [[nodiscard]] std::optional<Recipe> realize(const Step& step, const Choice& choice);

    /// Scratch memory of at least this size. It may have moved.
    std::byte* reserveScratch(std::size_t bytes);
    [[nodiscard]] std::size_t scratchBytes() const { return scratch_.span().size(); }

    void enqueue(const Recipe& recipe, const Addresses& addresses);

    /// Returns a node for each launch.
    std::vector<csl::GraphNode> add(csl::Graph& graph, const Recipe& recipe, const Addresses& addresses,
                                    std::vector<csl::GraphNode> after);

    /// Gives those nodes new addresses. False if that can't be done, because a library's work is among them.
    [[nodiscard]] bool update(csl::GraphExec& graph, const std::vector<csl::GraphNode>& nodes, const Recipe& recipe,
                              const Addresses& addresses);

    /// The microseconds that a recipe takes when it runs again and again, each time after itself.
    [[nodiscard]] double timeAlone(const Step& step, const Recipe& recipe, Addresses addresses);

private:
    template <class Use>
    auto withBound(const KernelLaunch& launch, const Addresses& addresses, const Use& use);

    Machine machine_;
    csl::Start start_;
    bool usesLibraries_;
    csl::Stream stream_;
    KernelStore kernels_;
    Libraries libraries_;
    csl::Workspace scratch_;
};

/// The microseconds of one launch: the least of a few tries, each of `launches` launches in a row.
[[nodiscard]] double timeGraph(const csl::GraphExec& graph, csl::StreamView stream, int launches);

/// A subfolder of the cache; no cache if there is none.
[[nodiscard]] csl::DiskCache cacheFor(const Options& options, std::string_view folder);

}  // namespace cv::dnn_cuda
