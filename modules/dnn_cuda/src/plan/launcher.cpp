#include "plan/launcher.hpp"

#include <algorithm>
#include <limits>

#include "opencv2/dnn_cuda/csl/event.hpp"
#include "plan/step_space.hpp"

namespace cv::dnn_cuda {
std::byte* Launcher::reserveScratch(std::size_t bytes) {
    if (bytes > scratchBytes()) stream_.synchronize();
    scratch_.require(bytes);
    return scratch_.span().data().get();
}

void Launcher::shrinkScratch(std::size_t bytes) {
    if (bytes >= scratchBytes()) return;
    stream_.synchronize();
    scratch_ = {};
    scratch_.require(bytes);
}

template <class Use>
auto Launcher::withBound(const KernelLaunch& launch, const Addresses& addresses, const Use& use) {
    std::vector<std::uint64_t> words = launch.arguments.bound(addresses);
    void* parameter = words.data();
    csl::ExecutionPolicy policy = launch.policy;
    policy.start = toolchain_.start();
    policy.sharedPercent = addresses.sharedPercent;
    return use(toolchain_.kernels().get(launch.source), policy, &parameter);
}

void Launcher::enqueue(const Recipe& recipe, const Addresses& addresses) {
    for (const Launch& launch : recipe.launches) {
        if (const auto* own = std::get_if<KernelLaunch>(&launch)) {
            withBound(*own, addresses, [&](auto kernel, const auto& policy, void** arguments) {
                csl::launchKernelIndirect(kernel, policy, stream_, arguments);
            });
        } else {
            toolchain_.call(std::get<LibraryLaunch>(launch), addresses, stream_);
        }
    }
}

std::vector<csl::GraphNode> Launcher::add(csl::Graph& graph, const Recipe& recipe, const Addresses& addresses,
                                          std::vector<csl::GraphNode> after) {
    std::vector<csl::GraphNode> nodes;
    for (const Launch& launch : recipe.launches) {
        if (const auto* own = std::get_if<KernelLaunch>(&launch)) {
            nodes.push_back(
                withBound(*own, addresses, [&](auto... parts) { return graph.addKernel(parts..., after); }));
        } else {
            nodes.push_back(graph.addCaptured(
                [&](csl::StreamView stream) { toolchain_.call(std::get<LibraryLaunch>(launch), addresses, stream); },
                after));
        }
        after = {nodes.back()};
    }
    return nodes;
}

bool Launcher::update(csl::GraphExec& graph, const std::vector<csl::GraphNode>& nodes, const Recipe& recipe,
                      const Addresses& addresses) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const Launch& launch = recipe.launches[i];
        const auto callLibrary = [&](csl::StreamView stream) {
            toolchain_.call(std::get<LibraryLaunch>(launch), addresses, stream);
        };
        if (const auto* own = std::get_if<KernelLaunch>(&launch)) {
            withBound(*own, addresses, [&](auto... parts) { graph.update(nodes[i], parts...); });
        } else if (!graph.update(nodes[i], callLibrary)) {
            return false;
        }
    }
    return true;
}

double Launcher::timeAlone(const Step& step, const Recipe& recipe, Addresses addresses) {
    // Often enough that starting the graph hardly counts, judging by what the fastest GPUs would need.
    const Work work = workOf(step);
    const double leastMicroseconds = std::max(work.bytes / 3e6, work.flops / 5e8);
    const int repeats = static_cast<int>(std::clamp(100 / leastMicroseconds, 1.0, 16.0));
    addresses.scratch = reserveScratch(recipe.scratchBytes);
    // Room for the next launch to start beside this one.
    const auto* first = std::get_if<KernelLaunch>(&recipe.launches.front());
    if (first != nullptr &&
        2 * first->policy.sharedBytes > toolchain_.machine().sharedBytesPerBlock * addresses.sharedPercent / 100)
        addresses.sharedPercent = 100;
    csl::Graph graph;
    std::vector<csl::GraphNode> after;
    for (int i = 0; i < repeats; ++i) after = {add(graph, recipe, addresses, after).back()};
    return timeGraph(csl::GraphExec(std::move(graph)), stream_, 1) / repeats;
}

double timeGraph(const csl::GraphExec& graph, csl::StreamView stream, int launches) {
    constexpr int kTries = 3;
    double least = std::numeric_limits<double>::infinity();
    for (int attempt = 0; attempt < kTries; ++attempt) {
        graph.launch(stream);  // keeps the device busy while the timed ones are enqueued
        const csl::Milliseconds time = csl::timeOnDevice(stream, [&] {
            for (int i = 0; i < launches; ++i) graph.launch(stream);
        });
        least = std::min(least, 1000 * time.count() / launches);
    }
    return least;
}

}  // namespace cv::dnn_cuda
