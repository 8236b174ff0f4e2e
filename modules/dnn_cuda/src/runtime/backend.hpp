#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "graph/schedule.hpp"
#include "opencv2/dnn_cuda/report.hpp"
#include "plan/saved_tuning.hpp"
#include "support/settings.hpp"

struct CUstream_st;
struct CUevent_st;

// Where schedules run: the GPU, or the host evaluator. A Backend and its Executables are shared between threads, and
// each thread runs them through a Queue of its own.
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

/// The device memory that a Queue needs.
struct Footprint {
    std::size_t arena = 0;
    std::size_t scratch = 0;

    void cover(const Footprint& other) { *this = {std::max(arena, other.arena), std::max(scratch, other.scratch)}; }
};

/// A schedule with its weights in place. Its kernels are chosen in its first run.
class Executable {
public:
    virtual ~Executable() = default;

    /// These need a run.
    [[nodiscard]] virtual std::vector<KernelInfo> kernels() const = 0;
    [[nodiscard]] virtual Footprint footprint() const = 0;
};

/// An executable with its inputs. They are contiguous; those that were narrowed come as floats on the host.
struct Job {
    std::shared_ptr<Executable> executable;
    std::vector<Tensor> inputs;
};

/// Where results go.
struct Delivery {
    /// With Residence::Device, they may lie anywhere.
    Residence residence = Residence::Host;
    /// If set, it gives the caller's own memory for each. A run waits only for those in pageable memory.
    std::function<Tensor(std::size_t output, const TensorType& type)> place;
};

/// The activations and the inputs of one thread's runs. It must outlive its device tensors.
class Queue {
public:
    virtual ~Queue() = default;

    virtual std::vector<Tensor> run(const Job& job, const Delivery& delivery) = 0;

    /// Copies a contiguous host tensor, and starts it on its way to where plans read it. The copy holds until the same
    /// `input` is used again.
    [[nodiscard]] virtual Tensor stage(int input, const Tensor& source, int threads) = 0;
    /// A contiguous tensor where kernels can read it: itself if it is there, or else a copy that holds as long.
    [[nodiscard]] virtual Tensor toDevice(int input, const Tensor& source, int threads) = 0;
    /// As toDevice, for a few words on the host. It never waits, and can be captured.
    [[nodiscard]] virtual Tensor store(int input, const Tensor& words) = 0;
    [[nodiscard]] virtual Tensor toHost(const Tensor& tensor) = 0;

    [[nodiscard]] virtual Tensor allocate(const TensorType& type) = 0;
    /// Copies between matrices whose rows may have gaps, after the work on CUDA's default stream, and waits.
    virtual void copyRows(const Tensor& to, const Tensor& from) = 0;

    /// Allocates ahead for runs, for the copies of each input, and for results on their way to pageable memory.
    virtual void reserve(const Footprint& footprint, const std::vector<std::size_t>& inputBytes,
                         std::size_t outputBytes) = 0;

    /// Whether an FP16 value overflowed in the finished runs since the last call.
    [[nodiscard]] virtual bool takeOverflow() = 0;
    [[nodiscard]] virtual std::size_t deviceBytes() const { return 0; }

    /// After the job has run. It costs little, but for the first call.
    [[nodiscard]] virtual std::vector<StepTime> stepTimes(const Job& job) = 0;

    // The rest means something on a GPU alone.

    [[nodiscard]] virtual double deviceMicroseconds(const Job& /*job*/) { return 0; }
    [[nodiscard]] virtual std::vector<StepProfile> profile(const Job& /*job*/) { return {}; }

    /// Fails on the memory of another GPU.
    [[nodiscard]] virtual Residence locate(const void* /*address*/) const { return Residence::Host; }
    /// Has `work` use the caller's stream, after all earlier work. It is told whether that stream is being captured.
    virtual void borrow(CUstream_st* /*stream*/, const std::function<void(bool captured)>& work) { work(false); }
    /// For a thread of our own, which would otherwise wake the first GPU whenever it leaves ours.
    virtual void adoptThread() {}
    [[nodiscard]] virtual CUstream_st* stream() const { return nullptr; }
    virtual void record(CUevent_st* /*event*/) {}
    virtual void wait(CUevent_st* /*event*/) {}
    virtual void synchronize() {}
};

/// It must outlive its executables and queues.
class Backend {
public:
    virtual ~Backend() = default;

    [[nodiscard]] virtual std::shared_ptr<Executable> load(Schedule schedule) = 0;
    [[nodiscard]] virtual std::unique_ptr<Queue> makeQueue() = 0;

    /// The bytes that weights and one plan's activations can have.
    [[nodiscard]] virtual std::size_t room() const { return std::numeric_limits<std::size_t>::max(); }

    /// Its part of a report: the device, and the weights.
    [[nodiscard]] virtual Report report() const = 0;

    /// From now on, a plan takes the nearest choices untimed, and finds room for `spareBytes` of constants.
    virtual void stopTuning(std::size_t /*spareBytes*/) {}
    [[nodiscard]] virtual std::size_t kernelCount() const { return 0; }
    [[nodiscard]] virtual SavedTuning savedTuning() const { return {}; }
};

[[nodiscard]] std::unique_ptr<Backend> makeReferenceBackend();
/// For the executor of the settings.
[[nodiscard]] std::unique_ptr<Backend> makeBackend(const Settings& settings, const SavedTuning& saved = {});

}  // namespace cv::dnn_cuda
