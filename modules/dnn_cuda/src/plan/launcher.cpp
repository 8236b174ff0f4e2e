#include "plan/launcher.hpp"

#include <algorithm>
#include <limits>

#include <fmt/ranges.h>

#include "opencv2/dnn_cuda/csl/event.hpp"
#include "plan/families.hpp"
#include "plan/kernel_headers.hpp"
#include "plan/step_space.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

/// The current device as it would be with an older architecture, and that one's shared memory.
Machine cappedMachine(int cap) {
    Machine machine{csl::describeDevice(csl::currentDevice())};
    if (cap == 0 || cap >= machine.architecture) return machine;
    if (cap < csl::kOldestArchitecture)
        fail("sm_{} is older than sm_{}, the oldest supported", cap, csl::kOldestArchitecture);
    const std::size_t kibibytes = cap < 80 ? 64 : cap == 80 || cap == 87 ? 163 : cap <= 90 ? 99 : 227;
    machine.architecture = cap == 90 ? 89 : cap;  // Hopper's own instructions run on no other GPU
    machine.sharedBytesPerBlock = std::min(machine.sharedBytesPerBlock, kibibytes << 10);
    return machine;
}

}  // namespace

csl::DiskCache cacheFor(const Options& options, std::string_view folder) {
    return options.cacheDirectory.empty() ? csl::DiskCache() : csl::DiskCache(options.cacheDirectory / folder);
}

Launcher::Launcher(const Options& options)
    : machine_(cappedMachine(options.architectureCap)),
      start_(machine_.architecture >= 90 && options.optimizations.has(Optimization::EarlyLaunch)
                 ? csl::Start::Early
                 : csl::Start::AfterPrevious),
      usesLibraries_(options.optimizations.has(Optimization::Libraries) && options.architectureCap == 0),
      kernels_(csl::Compiler(machine_.architecture, csl::describeDevice(csl::currentDevice()).architecture,
                             kernelHeaders(), cacheFor(options, "kernels")),
               cacheFor(options, "programs")) {
    // It differs from one card of a kind to the next. Any kernel can tell, with a multiprocessor to each block.
    const csl::ExecutionPolicy alone{.block = 32, .sharedBytes = machine_.sharedBytesPerBlock * 3 / 4};
    for (int size = 2; machine_.architecture == 90 && size < std::ssize(machine_.leftOverByClusters); ++size)
        machine_.leftOverByClusters.at(size) =
            machine_.multiprocessors - size * csl::residentClusters(transferKernel(), alone, size);
}

csl::KernelView Launcher::transferKernel() { return kernels_.get({"#include \"transfer.cuh\"\n", "transferKernel"}); }

std::string Launcher::describe() const {
    return fmt::format("{} {} {} {} {} {}", machine_.name, machine_.multiprocessors,
                       fmt::join(machine_.leftOverByClusters, ","), start_ == csl::Start::Early, usesLibraries_,
                       kernels_.fingerprint());
}

std::optional<Recipe> Launcher::realize(const Step& step, const Choice& choice) {
    if (auto own = realizeChoice(step, choice, machine_)) return own;
    return usesLibraries_ ? libraries_.realize(step, choice, machine_) : std::nullopt;
}

std::byte* Launcher::reserveScratch(std::size_t bytes) {
    if (bytes > scratchBytes()) stream_.synchronize();
    scratch_.require(bytes);
    return scratch_.span().data().get();
}

template <class Use>
auto Launcher::withBound(const KernelLaunch& launch, const Addresses& addresses, const Use& use) {
    std::vector<std::uint64_t> words = launch.arguments.bound(addresses);
    void* parameter = words.data();
    csl::ExecutionPolicy policy = launch.policy;
    policy.start = start_;
    policy.sharedPercent = addresses.sharedPercent;
    return use(kernels_.get(launch.source), policy, &parameter);
}

void Launcher::enqueue(const Recipe& recipe, const Addresses& addresses) {
    for (const Launch& launch : recipe.launches) {
        if (const auto* own = std::get_if<KernelLaunch>(&launch)) {
            withBound(*own, addresses, [&](auto kernel, const auto& policy, void** arguments) {
                csl::launchKernelIndirect(kernel, policy, stream_, arguments);
            });
        } else {
            std::get<LibraryLaunch>(launch)(addresses, stream_);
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
                [&](csl::StreamView stream) { std::get<LibraryLaunch>(launch)(addresses, stream); }, after));
        }
        after = {nodes.back()};
    }
    return nodes;
}

bool Launcher::update(csl::GraphExec& graph, const std::vector<csl::GraphNode>& nodes, const Recipe& recipe,
                      const Addresses& addresses) {
    if (!std::ranges::all_of(nodes, &csl::GraphNode::isKernel)) return false;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        withBound(std::get<KernelLaunch>(recipe.launches[i]), addresses,
                  [&](auto... parts) { graph.update(nodes[i], parts...); });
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
        2 * first->policy.sharedBytes > machine_.sharedBytesPerBlock * addresses.sharedPercent / 100)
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
