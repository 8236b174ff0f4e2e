#include "opencv2/dnn_cuda/context.hpp"

#include <algorithm>

#include "engine/engine_state.hpp"
#include "engine/frame_upload.hpp"
#include "support/fail.hpp"

namespace cv::dnn_cuda {
namespace {

[[noreturn]] void refuseCapture(std::string_view binding) {
    fail("the binding '{}' is in pageable memory, so it can't be captured in a graph", binding);
}

/// The bindings of one run, checked, and in the engine's order.
class CheckedBindings {
public:
    CheckedBindings(const EngineState& engine, const std::vector<Binding>& bindings, const Queue& queue)
        : engine_(engine), queue_(queue), given_(engine.bindings.size()), tensors_(given_.size()) {
        for (const Binding& binding : bindings) {
            const BindingInfo& info = engine.binding(binding.name);
            if (std::exchange(given_[info.index], &binding) != nullptr) fail("'{}' is bound twice", info.name);
            const bool isInput = info.direction == Direction::Input;
            if (isInput && !binding.allocate && info.takesFrames == !binding.frames.empty())
                std::ignore = EngineState::checkedShape(
                    info, info.takesFrames ? Shape{std::ssize(binding.frames)} : binding.shape);
            withContext([&] { return fmt::format("the binding '{}'", info.name); }, [&] { take(info, binding); });
        }
        for (const BindingInfo& info : engine.bindings) {
            if (given_[info.index] == nullptr) fail("there is no binding for '{}'", info.name);
        }
    }

    [[nodiscard]] const Tensor& tensor(std::size_t index) const { return tensors_[index]; }
    [[nodiscard]] csl::BatchBuffer* batch(std::size_t index) const { return given_[index]->batch; }
    [[nodiscard]] std::optional<FrameUpload>& frames() { return frames_; }

    /// The first binding in pageable memory.
    [[nodiscard]] const BindingInfo* findPageable() const {
        const auto found = std::ranges::find_if(engine_.bindings, [&](const BindingInfo& info) {
            const Tensor& memory = tensors_[info.index];
            if (given_[info.index]->allocate) return false;  // not known yet
            return info.takesFrames ? frames_ && frames_->has(Residence::Host)
                                    : memory.residence == Residence::Host && memory.count() > 0;
        });
        return found == engine_.bindings.end() ? nullptr : &*found;
    }

    [[nodiscard]] bool suitHostPlan() const {
        return engine_.hasHostPlan &&
               std::ranges::all_of(std::span(engine_.bindings).first(engine_.inputCount()),
                                   [&](const BindingInfo& info) {
                                       return tensors_[info.index].residence == Residence::Host &&
                                              tensors_[info.index].shape() == info.profile.opt;
                                   });
    }

    /// The part of an output's memory that a result fills.
    [[nodiscard]] Tensor place(std::size_t index, const TensorType& result, bool captured) const {
        const std::string& name = engine_.bindings[index].name;
        if (const Binding::Allocator& allocate = given_[index]->allocate) {
            const Tensor fresh =
                withContext([&] { return fmt::format("the binding '{}'", name); },
                            [&] { return borrow(result.type, result.shape, allocate(result.type, result.shape)); });
            if (captured && fresh.residence == Residence::Host) refuseCapture(name);
            return fresh;
        }
        const Tensor& room = tensors_[index];
        if (result.type != room.type)
            fail("the output '{}' is {}, but its binding is {}", name, nameOf(result.type), nameOf(room.type));
        const csl::BatchBuffer* const buffer = batch(index);
        const bool hasSamples =
            buffer == nullptr || (!result.shape.empty() &&
                                  std::ranges::equal(std::span(result.shape).subspan(1), buffer->format().sampleShape));
        if (!hasSamples || elementCount(result.shape) > room.count())
            fail("the output '{}' has the shape {}, but its binding has room for {}", name, toString(result.shape),
                 toString(room.shape()));
        return room.withLayout(Layout::contiguous(result.shape));
    }

private:
    void take(const BindingInfo& info, const Binding& binding) {
        if (binding.allocate) {
            if (info.direction == Direction::Input) fail("only an output can have an allocator");
            return;
        }
        if (info.takesFrames == binding.frames.empty())
            fail("it takes {}", info.takesFrames ? "one frame or more" : "a tensor, not frames");
        if (const auto& input = engine_.wrapped.frames; input && info.takesFrames) {
            frames_.emplace(binding.frames, input->fit, input->canvas, queue_);
            return;
        }
        if (info.direction == Direction::Input && binding.type != info.type)
            fail("it is {}, but must be {}", nameOf(binding.type), nameOf(info.type));
        Shape shape = binding.shape;
        if (binding.batch != nullptr && info.direction == Direction::Output)
            shape[0] = binding.batch->format().maxBatchSize;
        tensors_[info.index] = borrow(binding.type, std::move(shape), binding.data);
    }

    [[nodiscard]] Tensor borrow(DataType type, Shape shape, const void* data) const {
        const bool isEmpty = elementCount(shape) == 0;
        if (data == nullptr && !isEmpty) fail("its address is null");
        return Tensor::borrow(type, std::move(shape), data, isEmpty ? Residence::Pinned : queue_.locate(data));
    }

    const EngineState& engine_;
    const Queue& queue_;
    std::vector<const Binding*> given_;
    std::vector<Tensor> tensors_;
    std::optional<FrameUpload> frames_;
};

}  // namespace

class Context::State {
public:
    explicit State(std::shared_ptr<EngineState> engine)
        : engine_(std::move(engine)), queue_(engine_->backend->makeQueue()) {
        const Preparation& needs = engine_->preparation;
        queue_->reserve(needs.footprint, needs.inputBytes, needs.outputBytes);
    }

    [[nodiscard]] Queue& queue() { return *queue_; }

    void enqueue(const std::vector<Binding>& bindings, cudaStream_t stream, csl::Event* inputsConsumed) {
        CheckedBindings checked(*engine_, bindings, *queue_);
        queue_->borrow(stream, [&](bool captured) {
            if (const BindingInfo* pageable = captured ? checked.findPageable() : nullptr)
                refuseCapture(pageable->name);
            // A capture knows no events from outside it.
            if (!captured) forEachEvent(bindings, &Queue::wait);
            run(checked, captured, inputsConsumed);
            if (!captured) forEachEvent(bindings, &Queue::record);
        });
    }

    [[nodiscard]] const Shape& shapeOf(std::string_view output) const {
        const BindingInfo& info = engine_->binding(output);
        if (info.direction != Direction::Output) fail("'{}' is no output", info.name);
        if (shapes_.empty()) fail("the output '{}' has no shape before a run", info.name);
        return shapes_[info.index - engine_->inputCount()];
    }

private:
    void forEachEvent(const std::vector<Binding>& bindings, void (Queue::*use)(cudaEvent_t)) {
        for (const Binding& binding : bindings) {
            if (binding.batch != nullptr && binding.batch->event() != nullptr)
                (*queue_.*use)(binding.batch->event()->get());
        }
    }

    void run(CheckedBindings& bindings, bool captured, csl::Event* inputsConsumed) {
        Run run{*queue_, bindings.suitHostPlan(), !captured};
        const std::size_t inputCount = engine_->inputCount();
        std::vector<Tensor> inputs;
        bool readsInPlace = false;
        for (int i = 0; std::cmp_less(i, inputCount); ++i) {
            const Tensor& given = bindings.tensor(i);
            if (std::optional<FrameUpload>& frames = bindings.frames(); frames && engine_->bindings[i].takesFrames) {
                readsInPlace = readsInPlace || frames->has(Residence::Device);
                inputs.push_back(std::move(*frames).send(*queue_, i));
            } else {
                inputs.push_back(run.narrowsOnHost ? queue_->stage(i, given, 0) : queue_->toDevice(i, given, 0));
                readsInPlace = readsInPlace || inputs.back().storage == given.storage;
            }
        }
        if (inputsConsumed != nullptr && !readsInPlace) queue_->record(inputsConsumed->get());

        const auto place = [&](std::size_t output, const TensorType& type) {
            return bindings.place(inputCount + output, type, captured);
        };
        const std::vector<Tensor> results = engine_->compiled.run(
            engine_->request, [&](TensorId id) { return inputs[engine_->indexOf(id)]; }, run, {.place = place});
        if (inputsConsumed != nullptr && readsInPlace) queue_->record(inputsConsumed->get());
        shapes_.resize(results.size());
        for (std::size_t i = 0; i < results.size(); ++i) {
            shapes_[i] = results[i].shape();
            if (csl::BatchBuffer* batch = bindings.batch(inputCount + i)) batch->setBatchSize(shapes_[i][0]);
        }
    }

    std::shared_ptr<EngineState> engine_;
    std::unique_ptr<Queue> queue_;
    std::vector<Shape> shapes_;
};

Context::Context(const Engine& engine) : state_(std::make_unique<State>(engine.state_)) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

void Context::enqueue(const std::vector<Binding>& bindings, csl::StreamView stream, csl::Event* inputsConsumed) {
    state_->enqueue(bindings, stream.get(), inputsConsumed);
}

void Context::run(const std::vector<Binding>& bindings) {
    state_->enqueue(bindings, state_->queue().stream(), nullptr);
    state_->queue().synchronize();
}

const Shape& Context::shapeOf(std::string_view output) const { return state_->shapeOf(output); }

bool Context::takeOverflow() {
    state_->queue().synchronize();
    return state_->queue().takeOverflow();
}

}  // namespace cv::dnn_cuda
