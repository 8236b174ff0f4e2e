#pragma once

#include <unistd.h>

#include "plan/tuner.hpp"
#include "runtime/backend.hpp"
#include "runtime/weight_store.hpp"

namespace cv::dnn_cuda {

/// What the executables and queues of one GPU backend share.
struct Gpu {
    /// On the current device.
    Gpu(const Settings& chosen, const SavedTuning& saved);

    /// Every entry starts with this.
    [[nodiscard]] csl::DeviceScope enter() const;

    Settings settings;
    int device = csl::currentDevice();
    pid_t process = getpid();
    Toolchain toolchain;
    WeightStore weights;
    mutable std::mutex tuning;  ///< guards the choices
    ChoiceStore choices;
};

class GpuExecutable final : public Executable {
public:
    GpuExecutable(Gpu& gpu, Schedule schedule);

    [[nodiscard]] const Schedule& schedule() const { return schedule_; }
    [[nodiscard]] const WeightStore::Weights& weights() const { return weights_; }
    [[nodiscard]] bool reads(BufferId buffer) const { return isRead_[buffer]; }

    /// The first caller tunes it, on its own bindings.
    [[nodiscard]] const Recipes& tuned(Launcher& launcher, const Bindings& bindings);

    [[nodiscard]] std::vector<KernelInfo> kernels() const override;
    [[nodiscard]] Footprint footprint() const override;

private:
    Gpu& gpu_;
    Schedule schedule_;
    WeightStore::Weights weights_;
    std::vector<bool> isRead_;
    std::mutex tuning_;
    std::optional<Recipes> recipes_;
};

[[nodiscard]] std::unique_ptr<Queue> makeGpuQueue(Gpu& gpu);

}  // namespace cv::dnn_cuda
