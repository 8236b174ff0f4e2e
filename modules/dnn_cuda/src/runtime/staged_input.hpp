#pragma once

#include "runtime/gpu_memory.hpp"

namespace cv::dnn_cuda {

/// One input of a model: a copy on the host, and those on the device that plans read, as it is or in FP16.
/// What was read of the last value is sent at once for the next, and the rest when it is asked for.
/// Its memory only grows.
class StagedInput {
public:
    explicit StagedInput(GpuMemory& memory) : memory_(memory) {}

    void reserve(std::size_t bytes);

    void set(const Tensor& source, int threads);

    [[nodiscard]] const Tensor& host() const { return whole_.host.tensor; }
    /// Whether this is the copy on the host.
    [[nodiscard]] bool holds(const Tensor& tensor) const;
    [[nodiscard]] const Tensor& resident(DataType type);

    /// Its device memory, for a tensor like this one that gets there by other means.
    [[nodiscard]] Tensor claim(const Tensor& like);

    [[nodiscard]] std::size_t deviceBytes() const { return whole_.resident.capacity + narrowed_.resident.capacity; }

private:
    struct Room {
        Tensor tensor;
        std::size_t capacity = 0;

        /// False if it needs larger storage.
        bool refit(DataType type, const Shape& shape);
    };
    struct Form {
        Room host, resident;
        bool isPinned = false;
        bool isSent = false;
        bool isExpected = false;
        bool wasRead = false;
    };

    void fitHost(Form& form, DataType type, const Shape& shape);
    static void fitResident(Form& form, DataType type, const Shape& shape);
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
