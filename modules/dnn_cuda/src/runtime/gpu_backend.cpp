#include <fmt/ranges.h>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "plan/profiler_range.hpp"
#include "runtime/gpu.hpp"
#include "support/fail.hpp"
#include "support/use_signal.hpp"

namespace cv::dnn_cuda {

Gpu::Gpu(const Settings& chosen, const SavedTuning& saved)
    : settings(chosen),
      toolchain(chosen, saved),
      choices(cacheFor(chosen, "tuning"),
              fmt::format("{} {} {} {}", toolchain.describe(), fmt::join(toolchain.machine().leftOverByClusters, ","),
                          static_cast<int>(chosen.tuning), chosen.workspaceLimit)) {
    if (saved.machine == toolchain.describe()) choices.restore(saved.choices);
}

csl::DeviceScope Gpu::enter() const {
    if (getpid() != process) fail("it used the GPU before the process forked, and CUDA can't be used after a fork");
    return csl::DeviceScope(device);
}

GpuExecutable::GpuExecutable(Gpu& gpu, Schedule schedule)
    : gpu_(gpu),
      schedule_(std::move(schedule)),
      weights_(gpu.weights.upload(schedule_, gpu.settings.memoryLimit)),
      isRead_(schedule_.buffers.size()) {
    for (const Step& step : schedule_.steps) {
        for (const Place& place : step.reads()) isRead_[place.buffer] = true;
    }
}

const Recipes& GpuExecutable::tuned(Launcher& launcher, const Bindings& bindings) {
    const std::scoped_lock own(tuning_);
    if (!recipes_) {
        const std::scoped_lock shared(gpu_.tuning);
        const ProfilerRange range("tuning");
        recipes_ = tunePlan(launcher, gpu_.choices, gpu_.settings, schedule_, bindings);
    }
    return *recipes_;
}

std::vector<KernelInfo> GpuExecutable::kernels() const {
    std::vector<KernelInfo> kernels;
    for (const Recipes::Entry& entry : recipes_.value().entries)
        kernels.push_back({schedule_.steps[kernels.size()].origin, entry.choice.describe()});
    return kernels;
}

Footprint GpuExecutable::footprint() const {
    return {schedule_.arenaBytes, recipes_.value().scratchOffsets(schedule_).back()};
}

namespace {

class GpuBackend final : public Backend {
public:
    GpuBackend(const Settings& settings, const SavedTuning& saved) : gpu_(settings, saved) {}

    std::shared_ptr<Executable> load(Schedule schedule) override {
        const auto scope = gpu_.enter();
        return std::make_shared<GpuExecutable>(gpu_, std::move(schedule));
    }

    std::unique_ptr<Queue> makeQueue() override {
        const auto scope = gpu_.enter();
        return makeGpuQueue(gpu_);
    }

    [[nodiscard]] std::size_t room() const override {
        if (isReserved_) return gpu_.settings.memoryLimit;
        const auto scope = gpu_.enter();
        return std::min(gpu_.settings.memoryLimit, gpu_.weights.bytes() + csl::freeMemory());
    }

    [[nodiscard]] Report report() const override {
        return {
            .device = gpu_.device, .deviceName = gpu_.toolchain.machine().name, .weightBytes = gpu_.weights.bytes()};
    }

    void stopTuning(std::size_t spareBytes) override {
        const auto scope = gpu_.enter();
        const std::scoped_lock lock(gpu_.tuning);
        gpu_.choices.close();
        gpu_.weights.setAside(spareBytes);
        isReserved_ = true;
    }

    [[nodiscard]] std::size_t kernelCount() const override { return gpu_.toolchain.kernels().count(); }

    [[nodiscard]] SavedTuning savedTuning() const override {
        const std::scoped_lock lock(gpu_.tuning);
        return {gpu_.toolchain.describe(), gpu_.choices.answers(), gpu_.toolchain.kernels().images()};
    }

private:
    Gpu gpu_;
    bool isReserved_ = false;  ///< later plans run in memory that is theirs already
};

}  // namespace

std::unique_ptr<Backend> makeBackend(const Settings& settings, const SavedTuning& saved) {
    const bool isGpu = settings.executor == Executor::Gpu;
    if (const auto reason = isGpu ? csl::whyNoDevice(settings.device) : std::nullopt)
        fail("there is no usable GPU: {}", *reason);
    signalUse();
    if (!isGpu) return makeReferenceBackend();
    const csl::DeviceScope scope(settings.device < 0 ? csl::currentDevice() : settings.device);
    return std::make_unique<GpuBackend>(settings, saved);
}

}  // namespace cv::dnn_cuda
