#include <algorithm>
#include <chrono>
#include <cmath>
#include <mutex>

#include "graph/evaluate.hpp"
#include "runtime/backend.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

bool overflows(const Tensor& narrowed) {
    return !std::ranges::all_of(narrowed.values<float>(), [](float value) { return std::isfinite(value); });
}

/// Runs the steps in a real arena, as the GPU does, so that it proves the memory plan too.
class ReferenceExecutable final : public Executable {
public:
    explicit ReferenceExecutable(Schedule schedule) : schedule_(std::move(schedule)) {
        for (Buffer& buffer : schedule_.buffers) {
            constants_.push_back(buffer.constant ? buffer.packedConstant().storage : nullptr);
            buffer.constant.reset();
        }
    }

    std::vector<Tensor> run(const std::vector<Tensor>& inputs, bool& overflow) {
        const Tensor arena = Tensor::zeros(DataType::UInt8, Shape{narrow<std::int64_t>(schedule_.arenaBytes)});
        std::ranges::fill(arena.bytes(), std::byte{0xff});  // NaN, for whatever is read before it is written
        auto storage = constants_;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const DataType type = schedule_.buffers[schedule_.inputs[i]].type;
            const Tensor input = inputs[i].converted(type);
            if (type != inputs[i].type) overflow = overflow || overflows(input);
            storage[schedule_.inputs[i]] = input.storage;
        }
        for (std::size_t i = 0; i < storage.size(); ++i) {
            if (schedule_.buffers[i].inArena())
                storage[i] = {arena.storage, arena.storage.get() + schedule_.buffers[i].arenaOffset};
        }
        const auto tensorAt = [&](const Place& place) {
            return Tensor{place.type, place.layout, storage[place.buffer]};
        };
        std::vector<StepTime> times;
        for (const Step& step : schedule_.steps) {
            const auto start = std::chrono::steady_clock::now();
            evaluateInto(step.rebound(tensorAt, tensorAt(step.output)));
            const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
            times.push_back({step.origin, time.count()});
            if (step.output.narrowed) overflow = overflow || overflows(tensorAt(step.output));
        }
        std::vector<Tensor> outputs;
        for (const BufferId id : schedule_.outputs) {
            const Buffer& buffer = schedule_.buffers[id];
            outputs.push_back(tensorAt({id, buffer.type, buffer.layout}).converted(buffer.type));
        }
        const std::scoped_lock lock(mutex_);
        stepTimes_ = std::move(times);
        return outputs;
    }

    [[nodiscard]] std::vector<StepTime> stepTimes() const {
        const std::scoped_lock lock(mutex_);
        return stepTimes_;
    }

    [[nodiscard]] std::vector<KernelInfo> kernels() const override {
        std::vector<KernelInfo> kernels;
        kernels.reserve(schedule_.steps.size());
        for (const Step& step : schedule_.steps) kernels.push_back({step.origin, std::string(step.name())});
        return kernels;
    }

    [[nodiscard]] Footprint footprint() const override { return {schedule_.arenaBytes}; }

private:
    Schedule schedule_;
    std::vector<std::shared_ptr<std::byte>> constants_;
    mutable std::mutex mutex_;
    std::vector<StepTime> stepTimes_;  ///< of the last run
};

/// Its device is the host, whatever a tensor is called.
class ReferenceQueue final : public Queue {
public:
    std::vector<Tensor> run(const Job& job, const Delivery& delivery) override {
        std::vector<Tensor> results = static_cast<ReferenceExecutable&>(*job.executable).run(job.inputs, overflow_);
        for (std::size_t i = 0; delivery.place && i < results.size(); ++i) {
            const Tensor placed = delivery.place(i, {results[i].type, results[i].shape()});
            copyElements(placed, std::exchange(results[i], placed));
        }
        return results;
    }

    Tensor stage(int /*input*/, const Tensor& source, int /*threads*/) override {
        return source.converted(source.type);
    }
    Tensor toDevice(int input, const Tensor& source, int /*threads*/) override { return store(input, source); }
    Tensor store(int input, const Tensor& words) override { return inputs_[input] = words.converted(words.type); }
    Tensor toHost(const Tensor& tensor) override { return tensor; }
    Tensor allocate(const TensorType& type) override { return Tensor::zeros(type.type, type.shape); }
    void copyRows(const Tensor& to, const Tensor& from) override { copyElements(to, from); }
    void reserve(const Footprint& /*footprint*/, const std::vector<std::size_t>& /*inputBytes*/,
                 std::size_t /*outputBytes*/) override {}
    bool takeOverflow() override { return std::exchange(overflow_, false); }

    std::vector<StepTime> stepTimes(const Job& job) override {
        return static_cast<const ReferenceExecutable&>(*job.executable).stepTimes();
    }

private:
    bool overflow_ = false;
    std::map<int, Tensor> inputs_;
};

class ReferenceBackend final : public Backend {
public:
    std::shared_ptr<Executable> load(Schedule schedule) override {
        return std::make_shared<ReferenceExecutable>(std::move(schedule));
    }
    std::unique_ptr<Queue> makeQueue() override { return std::make_unique<ReferenceQueue>(); }
    [[nodiscard]] Report report() const override { return {.deviceName = "the host evaluator"}; }
};

}  // namespace

std::unique_ptr<Backend> makeReferenceBackend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace cv::dnn_cuda
