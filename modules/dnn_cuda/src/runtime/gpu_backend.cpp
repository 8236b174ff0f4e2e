#include <algorithm>

#include <unistd.h>

#include "opencv2/dnn_cuda/csl/event.hpp"
#include "plan/step_space.hpp"
#include "plan/tuner.hpp"
#include "runtime/copy_workers.hpp"
#include "runtime/staged_input.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

/// What the executables of one backend share.
struct Gpu {
    explicit Gpu(const Options& chosen)
        : options(chosen),
          launcher(chosen),
          memory(launcher.stream(), launcher.transferKernel()),
          choices(cacheFor(chosen, "tuning"),
                  fmt::format("{} {}", launcher.describe(), static_cast<int>(chosen.tuning))) {}

    /// Every entry starts with this.
    [[nodiscard]] csl::DeviceScope enter() const {
        if (getpid() != process)
            fail("this Net used the GPU before the process forked, and CUDA can't be used after a fork");
        return csl::DeviceScope(device);
    }

    Options options;
    int device = csl::currentDevice();
    pid_t process = getpid();
    Launcher launcher;
    GpuMemory memory;
    ChoiceStore choices;
    std::map<int, StagedInput> inputs;
};

class GpuExecutable final : public Executable {
public:
    GpuExecutable(Gpu& gpu, Schedule schedule)
        : gpu_(gpu),
          schedule_(std::move(schedule)),
          weights_(gpu.memory.uploadConstants(schedule_.buffers)),
          isRead_(schedule_.buffers.size()),
          bindings_{std::vector<std::byte*>(schedule_.buffers.size()), gpu.memory.overflowFlag()} {
        for (std::size_t id = 0; id < weights_.size(); ++id) {
            if (weights_[id]) bindings_.buffers[id] = weights_[id]->get().get();
        }
        for (const Step& step : schedule_.steps) {
            for (const Place& place : step.reads()) isRead_[place.buffer] = true;
        }
        assignMailbox();
    }

    std::vector<Tensor> run(const std::vector<Tensor>& inputs, Residence residence) override {
        const auto scope = gpu_.enter();
        bindArena();
        const std::vector<Tensor> uploads = bindInputs(inputs);
        if (!plan_)
            plan_ = tunePlan(gpu_.launcher, gpu_.choices, gpu_.options, schedule_,
                             {bindings_.buffers, gpu_.memory.unreadFlag()});
        launch(*plan_);

        std::vector<Tensor> outputs;
        for (const BufferId id : schedule_.outputs) {
            const Buffer& buffer = schedule_.buffers[id];
            const Tensor inArena = Tensor::borrow(buffer.type, buffer.layout.shape, bindings_.buffers[id]);
            outputs.push_back(mailed_.contains(id) ? Tensor::zeros(buffer.type, buffer.layout.shape)
                                                   : gpu_.memory.copy(inArena, residence));
        }
        if (residence == Residence::Host || !mailed_.empty() || !uploads.empty()) gpu_.memory.synchronize();
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const auto mailed = mailed_.find(schedule_.outputs[i]);
            if (mailed != mailed_.end())
                std::copy_n(gpu_.memory.mailbox() + mailed->second, outputs[i].bytes().size(),
                            outputs[i].bytes().data());
        }
        if (residence == Residence::Host) releaseCopyWorkers();
        return outputs;
    }

    // Steps overlap in a graph, so its time is shared out by what each takes alone.
    const std::vector<StepTime>& stepTimes() override {
        if (stepTimes_.size() == schedule_.steps.size()) return stepTimes_;
        const std::vector<StepProfile> steps = profile();
        double alone = 0;
        for (const StepProfile& step : steps) alone += step.microseconds;
        const double together = deviceMicroseconds();
        for (const StepProfile& step : steps) stepTimes_.push_back({step.origin, together * step.microseconds / alone});
        return stepTimes_;
    }

    double deviceMicroseconds() override {
        const auto scope = gpu_.enter();
        bindArena();
        return 1000 * csl::timeOnDevice(gpu_.launcher.stream(), [&] { launch(plan_.value()); }).count();
    }

    std::vector<StepProfile> profile() override {
        const auto scope = gpu_.enter();
        bindArena();
        std::vector<StepProfile> profiles;
        for (const auto& [choice, recipe] : plan_.value().entries()) {
            const Step& step = schedule_.steps[profiles.size()];
            const Work work = workOf(step);
            profiles.push_back({step.origin, choice.describe(), step.expression.shape,
                                gpu_.launcher.timeAlone(step, recipe, bindings_.addresses()), work.bytes, work.flops});
        }
        return profiles;
    }

private:
    void assignMailbox() {
        std::size_t used = 0;
        for (const BufferId id : schedule_.outputs) {
            const std::size_t bytes = schedule_.buffers[id].bytes();
            if (isRead_[id] || used + bytes > GpuMemory::kMailboxBytes) continue;
            bindings_.buffers[id] = gpu_.memory.mailboxOnDevice() + used;
            mailed_[id] = used;
            used += bytes;
        }
    }

    void bindArena() {
        std::byte* const arena = gpu_.memory.reserveArena(schedule_.arenaBytes);
        if (arena == std::exchange(arena_, arena)) return;
        for (BufferId id = 0; id < std::ssize(schedule_.buffers); ++id) {
            if (schedule_.buffers[id].inArena() && !mailed_.contains(id))
                bindings_.buffers[id] = arena + schedule_.buffers[id].arenaOffset;
        }
    }

    /// Returns the copies that had to be made.
    std::vector<Tensor> bindInputs(const std::vector<Tensor>& inputs) {
        std::vector<Tensor> uploads;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const BufferId id = schedule_.inputs[i];
            if (isRead_[id])
                bindings_.buffers[id] = resident(inputs[i], schedule_.buffers[id].type, uploads).bytes().data();
        }
        return uploads;
    }

    Tensor resident(const Tensor& input, DataType type, std::vector<Tensor>& uploads) {
        if (input.residence == Residence::Device) return input;
        for (auto& [id, staged] : gpu_.inputs) {
            if (staged.host().storage == input.storage) return staged.resident(type);
        }
        return uploads.emplace_back(
            gpu_.memory.copy(type == input.type ? input : input.converted(type), Residence::Device));
    }

    void launch(Plan& plan) {
        if (gpu_.options.optimizations.has(Optimization::Graphs) && !schedule_.steps.empty()) {
            plan.graph(bindings_).launch(gpu_.launcher.stream());
        } else {
            plan.enqueue(bindings_);
        }
    }

    Gpu& gpu_;
    Schedule schedule_;
    std::vector<GpuMemory::Weights> weights_;
    std::vector<bool> isRead_;
    std::map<BufferId, std::size_t> mailed_;  ///< outputs, with their offsets in the mailbox
    Bindings bindings_;
    std::byte* arena_ = nullptr;
    std::optional<Plan> plan_;
    std::vector<StepTime> stepTimes_;
};

class GpuBackend final : public Backend {
public:
    explicit GpuBackend(const Options& options) : gpu_(options) {}

    std::unique_ptr<Executable> load(Schedule schedule) override {
        const auto scope = gpu_.enter();
        return std::make_unique<GpuExecutable>(gpu_, std::move(schedule));
    }

    Tensor stage(int input, const Tensor& source, int threads) override {
        const auto scope = gpu_.enter();
        StagedInput& staged = gpu_.inputs.try_emplace(input, gpu_.memory).first->second;
        staged.set(source, threads);
        return staged.host();
    }

    Tensor toHost(const Tensor& tensor) override {
        if (tensor.residence == Residence::Host) return tensor;
        const auto scope = gpu_.enter();
        Tensor copy = gpu_.memory.copy(tensor, Residence::Host);
        gpu_.memory.synchronize();
        return copy;
    }

    bool takeOverflow() override { return gpu_.memory.takeOverflow(); }
    [[nodiscard]] std::string name() const override { return gpu_.launcher.machine().name; }
    [[nodiscard]] std::size_t deviceBytes() const override {
        return gpu_.memory.deviceBytes() + gpu_.launcher.scratchBytes();
    }

private:
    Gpu gpu_;
};

}  // namespace

std::unique_ptr<Backend> makeGpuBackend(const Options& options) {
    if (const auto reason = csl::whyNoDevice()) fail("there is no usable GPU: {}", *reason);
    return std::make_unique<GpuBackend>(options);
}

}  // namespace cv::dnn_cuda
