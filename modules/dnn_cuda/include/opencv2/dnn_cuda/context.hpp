#pragma once

#include "opencv2/dnn_cuda/csl/batch_buffer.hpp"
#include "opencv2/dnn_cuda/engine.hpp"

namespace cv::dnn_cuda {

/// The caller's memory for an input or an output: contiguous, and on the device, pinned or pageable.
/// An output's shape says only how much room there is.
struct Binding {
    /// Gives the memory for an output, once in each run, when its shape is known.
    using Allocator = std::function<void*(DataType, const Shape&)>;

    Binding(std::string name, const void* data, DataType type, Shape shape)
        : name(std::move(name)), data(data), type(type), shape(std::move(shape)) {}
    Binding(std::string name, const float* data, Shape shape)
        : Binding(std::move(name), data, DataType::Float, std::move(shape)) {}
    Binding(std::string name, std::span<Box> boxes)
        : Binding(std::move(name), boxes.data(), DataType::Float, {std::ssize(boxes), sizeof(Box) / sizeof(float)}) {}
    Binding(std::string name, std::span<std::int32_t> counts)
        : Binding(std::move(name), counts.data(), DataType::Int32, {std::ssize(counts)}) {}
    Binding(std::string name, std::vector<Frame> frames) : name(std::move(name)), frames(std::move(frames)) {}
    Binding(std::string name, Allocator allocate) : name(std::move(name)), allocate(std::move(allocate)) {}
    /// The run waits for its event, and records it. An output gets the batch size of the result.
    Binding(csl::BatchBuffer& buffer)
        : Binding(buffer.format().name, buffer.data(), buffer.format().type, buffer.shape()) {
        batch = &buffer;
    }

    std::string name;  ///< empty for the first input
    const void* data = nullptr;
    DataType type = DataType::UInt8;
    Shape shape;
    std::vector<Frame> frames;
    Allocator allocate;
    csl::BatchBuffer* batch = nullptr;
};

/// The activations for runs of an Engine, one after the other. One thread uses it at a time, and after an Error it
/// works as before.
class Context {
public:
    explicit Context(const Engine& engine);
    Context(Context&&) noexcept;
    Context& operator=(Context&&) noexcept;
    /// Waits for its work.
    ~Context();

    /// Puts a run on the stream. It needs one binding for each of the engine's; no output may overlap another binding.
    ///
    /// With device and pinned memory it returns at once, and can be captured in a CUDA graph. It is done with
    /// pageable memory when it returns. `inputsConsumed` is recorded where the inputs may be written again.
    void enqueue(const std::vector<Binding>& bindings, csl::StreamView stream, csl::Event* inputsConsumed = nullptr);

    /// Enqueues on a stream of its own, and waits.
    void run(const std::vector<Binding>& bindings);

    /// In the last run that was enqueued.
    [[nodiscard]] const Shape& shapeOf(std::string_view output) const;

    /// Waits for its work, and says whether a value exceeded FP16 since the last call. Results are then wrong: use
    /// Precision::Fp32.
    [[nodiscard]] bool takeOverflow();

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace cv::dnn_cuda
