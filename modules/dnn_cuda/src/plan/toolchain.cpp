#include "plan/toolchain.hpp"

#include <algorithm>

#include "plan/families.hpp"
#include "plan/kernel_headers.hpp"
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

csl::DiskCache cacheFor(const Settings& settings, std::string_view folder) {
    return settings.cacheDirectory.empty() ? csl::DiskCache() : csl::DiskCache(settings.cacheDirectory / folder);
}

Toolchain::Toolchain(const Settings& settings, const SavedTuning& saved)
    : machine_(cappedMachine(settings.architectureCap)),
      start_(machine_.architecture >= 90 && settings.optimizations.has(Optimization::EarlyLaunch)
                 ? csl::Start::Early
                 : csl::Start::AfterPrevious),
      usesLibraries_(settings.optimizations.has(Optimization::Libraries) && settings.architectureCap == 0),
      workspaceLimit_(settings.workspaceLimit),
      kernels_(csl::Compiler(machine_.architecture, csl::describeDevice(csl::currentDevice()).architecture,
                             kernelHeaders(), cacheFor(settings, "kernels")),
               cacheFor(settings, "programs")) {
    if (saved.machine == describe()) kernels_.restore(saved.images);
    // It differs from one card of a kind to the next. Any kernel can tell, with a multiprocessor to each block.
    const csl::ExecutionPolicy alone{.block = 32, .sharedBytes = machine_.sharedBytesPerBlock * 3 / 4};
    for (int size = 2; machine_.architecture == 90 && size < std::ssize(machine_.leftOverByClusters); ++size)
        machine_.leftOverByClusters.at(size) =
            machine_.multiprocessors - size * csl::residentClusters(transferKernel("pullKernel"), alone, size);
}

csl::KernelView Toolchain::transferKernel(const char* name) {
    return kernels_.get({"#include \"transfer.cuh\"\n", name});
}

std::string Toolchain::describe() const {
    return fmt::format("{} {} {} {} {}", machine_.name, machine_.multiprocessors, start_ == csl::Start::Early,
                       usesLibraries_, kernels_.fingerprint());
}

std::optional<Recipe> Toolchain::realize(const Step& step, const Choice& choice) {
    if (auto own = realizeChoice(step, choice, machine_)) return own;
    if (!usesLibraries_) return std::nullopt;
    const std::scoped_lock lock(usingLibraries_);
    std::optional<Recipe> recipe = libraries_.realize(step, choice, machine_);
    return recipe && recipe->scratchBytes <= workspaceLimit_ ? recipe : std::nullopt;
}

void Toolchain::call(const LibraryLaunch& launch, const Addresses& addresses, csl::StreamView stream) {
    const std::scoped_lock lock(usingLibraries_);
    launch(addresses, stream);
}

}  // namespace cv::dnn_cuda
