#pragma once

#include "runtime/gpu_memory.hpp"

namespace cv::dnn_cuda {

/// One input of a model: a copy on the host, and those on the device that plans read, as it is or in FP16.
/// What was read of the last value is sent at once for the next, and the rest when it is asked for.
class StagedInput {
public:
    explicit StagedInput(GpuMemory& memory) : memory_(memory) {}

    void set(const Tensor& source, int threads);

    [[nodiscard]] const Tensor& host() const { return whole_.host; }
    [[nodiscard]] const Tensor& resident(DataType type);

private:
    struct Form {
        Tensor host, resident;
        bool isPinned = false;
        bool isSent = false;
        bool isExpected = false;
        bool wasRead = false;
    };

    void allocateHost(Form& form, DataType type, const Shape& shape);
    /// Also copies the source to the host, unless it is that copy.
    void send(const Tensor& source, const std::vector<Form*>& forms);
    /// A range of the source's bytes.
    void upload(const Form& form, std::size_t first, std::size_t size);

    GpuMemory& memory_;
    Form whole_, narrowed_;
    int threads_ = 0;
    std::uint64_t epoch_ = 0;  ///< of the last upload
};

}  // namespace cv::dnn_cuda
