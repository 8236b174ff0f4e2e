#include <algorithm>
#include <chrono>
#include <cmath>

#include "graph/evaluate.hpp"
#include "runtime/backend.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

/// Runs the steps in a real arena, as the GPU does, so that it proves the memory plan too.
class ReferenceExecutable final : public Executable {
public:
    ReferenceExecutable(Schedule schedule, bool& overflow) : schedule_(std::move(schedule)), overflow_(overflow) {
        for (Buffer& buffer : schedule_.buffers) {
            constants_.push_back(buffer.constant ? buffer.packedConstant().storage : nullptr);
            buffer.constant.reset();
        }
    }

    std::vector<Tensor> run(const std::vector<Tensor>& inputs, Residence /*outputs*/) override {
        const Tensor arena = Tensor::zeros(DataType::UInt8, Shape{narrow<std::int64_t>(schedule_.arenaBytes)});
        std::ranges::fill(arena.bytes(), std::byte{0xff});  // NaN, for whatever is read before it is written
        auto storage = constants_;
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const DataType type = schedule_.buffers[schedule_.inputs[i]].type;
            const Tensor input = inputs[i].converted(type);
            if (type != inputs[i].type) noteOverflow(input);
            storage[schedule_.inputs[i]] = input.storage;
        }
        for (std::size_t i = 0; i < storage.size(); ++i) {
            if (schedule_.buffers[i].inArena())
                storage[i] = {arena.storage, arena.storage.get() + schedule_.buffers[i].arenaOffset};
        }
        const auto tensorAt = [&](const Place& place) {
            return Tensor{place.type, place.layout, storage[place.buffer]};
        };
        stepTimes_.clear();
        for (const Step& step : schedule_.steps) {
            const auto start = std::chrono::steady_clock::now();
            evaluateInto(step.rebound(tensorAt, tensorAt(step.output)));
            const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
            stepTimes_.push_back({step.origin, time.count()});
            if (step.output.narrowed) noteOverflow(tensorAt(step.output));
        }
        std::vector<Tensor> outputs;
        for (const BufferId id : schedule_.outputs) {
            const Buffer& buffer = schedule_.buffers[id];
            outputs.push_back(tensorAt({id, buffer.type, buffer.layout}).converted(buffer.type));
        }
        return outputs;
    }

    const std::vector<StepTime>& stepTimes() override { return stepTimes_; }

private:
    void noteOverflow(const Tensor& narrowed) {
        for (const float value : narrowed.values<float>()) overflow_ = overflow_ || !std::isfinite(value);
    }

    Schedule schedule_;
    std::vector<std::shared_ptr<std::byte>> constants_;
    std::vector<StepTime> stepTimes_;
    bool& overflow_;
};

class ReferenceBackend final : public Backend {
public:
    std::unique_ptr<Executable> load(Schedule schedule) override {
        return std::make_unique<ReferenceExecutable>(std::move(schedule), overflow_);
    }
    Tensor stage(int /*input*/, const Tensor& source, int /*threads*/) override {
        return source.converted(source.type);
    }

    Tensor toHost(const Tensor& tensor) override { return tensor; }
    bool takeOverflow() override { return std::exchange(overflow_, false); }
    [[nodiscard]] std::string name() const override { return "the host evaluator"; }

private:
    bool overflow_ = false;
};

}  // namespace

std::unique_ptr<Backend> makeReferenceBackend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace cv::dnn_cuda
