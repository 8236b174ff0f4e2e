#pragma once

#include <memory>
#include <string>
#include <vector>

#include "graph/schedule.hpp"
#include "support/options.hpp"

namespace cv::dnn_cuda {

struct StepProfile {
    std::string origin;
    std::string kernel;
    Shape shape;
    double microseconds = 0;  ///< alone, with warm caches
    double bytes = 0;         ///< the least that it must move
    double flops = 0;
};

/// A step's part of a run's time.
struct StepTime {
    std::string origin;
    double microseconds = 0;
};

/// A schedule that is ready to run.
class Executable {
public:
    virtual ~Executable() = default;

    /// The inputs are contiguous, and may lie anywhere; those that were narrowed come as floats on the host.
    /// With Residence::Device, the outputs may lie anywhere too.
    virtual std::vector<Tensor> run(const std::vector<Tensor>& inputs, Residence outputs) = 0;

    /// After a run. It costs little, but for the first call.
    [[nodiscard]] virtual const std::vector<StepTime>& stepTimes() = 0;

    /// These repeat the last run, and only a GPU has an answer.
    [[nodiscard]] virtual double deviceMicroseconds() { return 0; }
    [[nodiscard]] virtual std::vector<StepProfile> profile() { return {}; }
};

/// Where schedules run: the GPU, or the host evaluator. It must outlive its executables and device tensors.
class Backend {
public:
    virtual ~Backend() = default;

    [[nodiscard]] virtual std::unique_ptr<Executable> load(Schedule schedule) = 0;

    /// Copies a contiguous host tensor, and starts it on its way to where plans read it. The copy holds until the same
    /// `input` is staged again.
    [[nodiscard]] virtual Tensor stage(int input, const Tensor& source, int threads) = 0;

    [[nodiscard]] virtual Tensor toHost(const Tensor& tensor) = 0;

    /// Whether an FP16 value overflowed in the finished runs since the last call.
    [[nodiscard]] virtual bool takeOverflow() = 0;

    [[nodiscard]] virtual std::string name() const = 0;
    [[nodiscard]] virtual std::size_t deviceBytes() const { return 0; }
};

[[nodiscard]] std::unique_ptr<Backend> makeReferenceBackend();
/// On the calling thread's current device.
[[nodiscard]] std::unique_ptr<Backend> makeGpuBackend(const Options& options);

}  // namespace cv::dnn_cuda
