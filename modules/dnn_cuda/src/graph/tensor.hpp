#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "graph/data_type.hpp"
#include "graph/layout.hpp"

namespace cv::dnn_cuda {

/// Only a caller's memory is ever called Pinned. Our own counts as Host, pinned or not.
enum class Residence : std::uint8_t { Host, Pinned, Device };

struct TensorType {
    DataType type = DataType::Float;
    Shape shape;
    Residence residence = Residence::Host;

    bool operator==(const TensorType&) const = default;
};

/// A strided view that shares the ownership of its elements. On the host they need not be aligned.
struct Tensor {
    DataType type = DataType::Float;
    Layout layout;
    std::shared_ptr<std::byte> storage;
    Residence residence = Residence::Host;

    /// Zeros on the host.
    [[nodiscard]] static Tensor zeros(DataType type, Layout layout);
    [[nodiscard]] static Tensor zeros(DataType type, Shape shape);

    /// Contiguous elements that stay the caller's.
    [[nodiscard]] static Tensor borrow(DataType type, Shape shape, const void* elements,
                                       Residence residence = Residence::Host);

    /// `values`, in row-major order, converted to `type`.
    template <class T>
    [[nodiscard]] static Tensor of(DataType type, Shape shape, const std::vector<T>& values);

    [[nodiscard]] const Shape& shape() const { return layout.shape; }
    [[nodiscard]] std::int64_t count() const { return elementCount(shape()); }
    [[nodiscard]] Tensor withLayout(Layout other) const { return {type, std::move(other), storage, residence}; }

    /// The elements of a contiguous tensor.
    [[nodiscard]] std::span<std::byte> bytes() const;

    /// A new contiguous tensor.
    [[nodiscard]] Tensor converted(DataType target) const;
    /// This tensor if it is contiguous, or else a copy.
    [[nodiscard]] Tensor contiguous() const { return layout.isContiguous() ? *this : converted(type); }

    /// All elements in row-major order.
    template <class T>
    [[nodiscard]] std::vector<T> values() const;

    /// Converts the elements at `offsets` from and to a 64-bit type.
    template <class T>
    void read(std::span<const std::int64_t> offsets, T* values) const;
    template <class T>
    void write(std::span<const std::int64_t> offsets, const T* values) const;
};

/// Copies between host tensors of one shape, converting.
void copyElements(const Tensor& to, const Tensor& from);

/// Whether two host tensors have the same type, shape and bits.
[[nodiscard]] bool identical(const Tensor& a, const Tensor& b);

}  // namespace cv::dnn_cuda
