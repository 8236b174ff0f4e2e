#include <algorithm>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/event.hpp"
#include "plan/profiler_range.hpp"
#include "plan/step_space.hpp"
#include "runtime/copy_workers.hpp"
#include "runtime/gpu.hpp"
#include "runtime/result_routes.hpp"
#include "runtime/staged_input.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

/// A queue's own part of an executable.
struct Instance {
    std::weak_ptr<Executable> executable;
    WeightStore::Weights weights;      ///< held until our work on them is done
    std::shared_ptr<Executable> kept;  ///< for good, once a caller's graph has it
    Bindings bindings;
    std::byte* arena = nullptr;
    std::optional<Plan> plan;
    std::vector<StepTime> stepTimes;
};

class GpuQueue final : public Queue {
public:
    explicit GpuQueue(Gpu& gpu) : gpu_(gpu), launcher_(gpu.toolchain, own_), memory_(launcher_) {}
    GpuQueue(const GpuQueue&) = delete;
    GpuQueue& operator=(const GpuQueue&) = delete;
    ~GpuQueue() override {
        if (getpid() != gpu_.process) return;
        const csl::CaptureExemption exemption;
        static_cast<void>(cudaEventSynchronize(returned_.get()));
        static_cast<void>(cudaStreamSynchronize(own_.get()));
    }

    std::vector<Tensor> run(const Job& job, const Delivery& delivery) override {
        const auto scope = gpu_.enter();
        Bound bound = bind(job, delivery);
        launch(bound.instance);
        if (bound.routes.dispatch() || !bound.uploads.empty()) memory_.synchronize();
        std::vector<Tensor> results = std::move(bound.routes).collect();
        if (delivery.residence == Residence::Host) releaseCopyWorkers();
        return results;
    }

    Tensor stage(int input, const Tensor& source, int threads) override {
        const auto scope = gpu_.enter();
        staged(input).set(source, threads);
        return staged(input).host();
    }

    Tensor toDevice(int input, const Tensor& source, int threads) override {
        if (source.residence == Residence::Device && isAligned(source)) return source;
        const auto scope = gpu_.enter();
        if (source.residence == Residence::Host) {
            staged(input).set(source, threads);
            return staged(input).resident(source.type);
        }
        Tensor copy = staged(input).claim(source);
        memory_.transfer(copy.bytes(), source.bytes());
        return copy;
    }

    Tensor store(int input, const Tensor& words) override {
        const auto scope = gpu_.enter();
        Tensor copy = staged(input).claim(words);
        memory_.store(copy.bytes().data(), words.bytes());
        return copy;
    }

    Tensor toHost(const Tensor& tensor) override {
        if (tensor.residence == Residence::Host) return tensor;
        const auto scope = gpu_.enter();
        Tensor copy = memory_.copy(tensor, Residence::Host);
        memory_.synchronize();
        return copy;
    }

    Tensor allocate(const TensorType& type) override {
        const auto scope = gpu_.enter();
        return memory_.allocate(type.type, type.shape, Residence::Device);
    }

    void copyRows(const Tensor& to, const Tensor& from) override {
        const auto scope = gpu_.enter();
        const std::size_t size = sizeOf(from.type);
        returned_.record(csl::StreamView(cudaStreamLegacy));
        own_.wait(returned_);
        csl::check(cudaMemcpy2DAsync(to.storage.get(), to.layout.strides[0] * size, from.storage.get(),
                                     from.layout.strides[0] * size, from.shape()[1] * size, from.shape()[0],
                                     cudaMemcpyDefault, own_.get()));
        memory_.synchronize();
    }

    void reserve(const Footprint& footprint, const std::vector<std::size_t>& inputBytes,
                 std::size_t outputBytes) override {
        const auto scope = gpu_.enter();
        std::ignore = memory_.reserveArena(footprint.arena);
        launcher_.reserveScratch(footprint.scratch);
        for (int input = 0; input < std::ssize(inputBytes); ++input) staged(input).reserve(inputBytes[input]);
        std::ignore = memory_.reserveLanding(outputBytes);
    }

    bool takeOverflow() override { return memory_.takeOverflow(); }

    [[nodiscard]] std::size_t deviceBytes() const override {
        std::size_t bytes = memory_.deviceBytes() + launcher_.scratchBytes();
        for (const auto& [input, copies] : inputs_) bytes += copies.deviceBytes();
        return bytes;
    }

    // Steps overlap in a graph, so its time is shared out by what each takes alone.
    std::vector<StepTime> stepTimes(const Job& job) override {
        const auto scope = gpu_.enter();
        std::vector<StepTime>& times = instanceOf(job.executable).stepTimes;
        if (!times.empty()) return times;
        const std::vector<StepProfile> steps = profile(job);
        double alone = 0;
        for (const StepProfile& step : steps) alone += step.microseconds;
        const double together = deviceMicroseconds(job);
        for (const StepProfile& step : steps) times.push_back({step.origin, together * step.microseconds / alone});
        return times;
    }

    double deviceMicroseconds(const Job& job) override {
        const auto scope = gpu_.enter();
        const Bound bound = bind(job, {Residence::Device});
        return 1000 * csl::timeOnDevice(launcher_.stream(), [&] { launch(bound.instance); }).count();
    }

    std::vector<StepProfile> profile(const Job& job) override {
        const auto scope = gpu_.enter();
        const Bound bound = bind(job, {Residence::Device});
        const Plan& plan = bound.instance.plan.value();
        std::vector<StepProfile> profiles;
        for (const auto& [choice, recipe] : plan.recipes().entries) {
            const Step& step = plan.schedule().steps[profiles.size()];
            const Work work = workOf(step);
            profiles.push_back({step.origin, choice.describe(), step.expression.shape,
                                launcher_.timeAlone(step, recipe, bound.instance.bindings.addresses()), work.bytes,
                                work.flops});
        }
        return profiles;
    }

    [[nodiscard]] Residence locate(const void* address) const override {
        const auto scope = gpu_.enter();
        cudaPointerAttributes attributes{};
        csl::check(cudaPointerGetAttributes(&attributes, address));
        if (attributes.type == cudaMemoryTypeUnregistered) return Residence::Host;
        if (attributes.type == cudaMemoryTypeHost) return Residence::Pinned;
        if (attributes.type == cudaMemoryTypeDevice && attributes.device != gpu_.device)
            fail("its memory is on GPU {}, but the engine is on GPU {}", attributes.device, gpu_.device);
        return Residence::Device;
    }

    void borrow(cudaStream_t stream, const std::function<void(bool)>& work) override {
        const auto scope = gpu_.enter();
        const csl::StreamView borrowed(stream);
        captured_ = borrowed.isCapturing();
        if (!captured_) borrowed.wait(returned_);
        launcher_.setStream(borrowed);
        // After a failure too, since some work may be under way.
        const auto giveBack = [&](GpuQueue* queue) {
            launcher_.setStream(own_);
            if (!std::exchange(queue->captured_, false)) static_cast<void>(cudaEventRecord(returned_.get(), stream));
        };
        const std::unique_ptr<GpuQueue, decltype(giveBack)> loan(this, giveBack);
        work(captured_);
    }

    void adoptThread() override { csl::check(cudaSetDevice(gpu_.device)); }
    [[nodiscard]] cudaStream_t stream() const override { return own_.get(); }
    void record(cudaEvent_t event) override { csl::check(cudaEventRecord(event, launcher_.stream().get())); }
    void wait(cudaEvent_t event) override { csl::check(cudaStreamWaitEvent(launcher_.stream().get(), event)); }

    void synchronize() override {
        const auto scope = gpu_.enter();
        own_.wait(returned_);
        memory_.synchronize();
    }

private:
    /// An instance that is ready to launch.
    struct Bound {
        Instance& instance;
        ResultRoutes routes;
        std::vector<Tensor> uploads;  ///< the copies of inputs that had to be made
    };

    StagedInput& staged(int input) { return inputs_.try_emplace(input, memory_).first->second; }

    Instance& instanceOf(const std::shared_ptr<Executable>& executable) {
        const auto known = instances_.find(executable.get());
        if (known != instances_.end() && !known->second.executable.expired()) return known->second;

        const auto isDropped = [](const auto& entry) { return entry.second.executable.expired(); };
        if (!captured_ && std::ranges::any_of(instances_, isDropped)) {
            memory_.synchronize();
            std::erase_if(instances_, isDropped);
        }
        Instance instance{executable, static_cast<const GpuExecutable&>(*executable).weights()};
        instance.bindings.overflowFlag = memory_.overflowFlag();
        for (const auto& weights : instance.weights)
            instance.bindings.buffers.push_back(weights ? weights->get().get() : nullptr);
        return instances_.insert_or_assign(executable.get(), std::move(instance)).first->second;
    }

    Bound bind(const Job& job, const Delivery& delivery) {
        auto& executable = static_cast<GpuExecutable&>(*job.executable);
        const Schedule& schedule = executable.schedule();
        Instance& instance = instanceOf(job.executable);
        if (captured_) instance.kept = job.executable;
        std::vector<std::byte*>& addresses = instance.bindings.buffers;

        std::byte* const arena = memory_.reserveArena(schedule.arenaBytes);
        if (arena != std::exchange(instance.arena, arena)) {
            for (std::size_t id = 0; id < addresses.size(); ++id) {
                if (schedule.buffers[id].inArena()) addresses[id] = arena + schedule.buffers[id].arenaOffset;
            }
        }
        Bound bound{instance, ResultRoutes(memory_, executable, arena, delivery)};
        for (std::size_t i = 0; i < schedule.outputs.size(); ++i)
            addresses[schedule.outputs[i]] = bound.routes.writtenAt(i);
        for (std::size_t i = 0; i < job.inputs.size(); ++i) {
            const BufferId id = schedule.inputs[i];
            if (executable.reads(id))
                addresses[id] = resident(job.inputs[i], schedule.buffers[id].type, bound.uploads).bytes().data();
        }
        if (!instance.plan)
            instance.plan.emplace(launcher_, schedule, executable.tuned(launcher_, {addresses, memory_.unreadFlag()}));
        return bound;
    }

    Tensor resident(const Tensor& input, DataType type, std::vector<Tensor>& uploads) {
        if (input.residence == Residence::Device) return input;
        for (auto& [id, copies] : inputs_) {
            if (copies.holds(input)) return copies.resident(type);
        }
        return uploads.emplace_back(
            memory_.copy(type == input.type ? input : input.converted(type), Residence::Device));
    }

    void launch(Instance& instance) {
        const ProfilerRange range("forward");
        Plan& plan = instance.plan.value();
        if (gpu_.settings.optimizations.has(Optimization::Graphs) && !captured_ && !plan.schedule().steps.empty()) {
            plan.graph(instance.bindings).launch(launcher_.stream());
        } else {
            plan.enqueue(instance.bindings);
        }
    }

    Gpu& gpu_;
    csl::Stream own_;
    csl::Event returned_;  ///< follows our last work on a borrowed stream
    bool captured_ = false;
    Launcher launcher_;
    GpuMemory memory_;
    std::map<int, StagedInput> inputs_;
    std::map<const Executable*, Instance> instances_;
};

}  // namespace

std::unique_ptr<Queue> makeGpuQueue(Gpu& gpu) { return std::make_unique<GpuQueue>(gpu); }

}  // namespace cv::dnn_cuda
