#include "graph/tensor.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "graph/index_space.hpp"
#include "scalar.h"
#include "support/arithmetic.hpp"
#include "support/bytes.hpp"

namespace cv::dnn_cuda {

Tensor Tensor::zeros(DataType type, Layout layout) {
    const std::int64_t count = layout.bounds().second;
    void* memory = std::calloc(std::max<std::int64_t>(count, 1), sizeOf(type));
    if (memory == nullptr) fail("can't allocate a {} tensor of shape {}", nameOf(type), toString(layout.shape));
    return {type, std::move(layout), {static_cast<std::byte*>(memory), std::free}};
}

Tensor Tensor::zeros(DataType type, Shape shape) { return zeros(type, Layout::contiguous(std::move(shape))); }

Tensor Tensor::borrow(DataType type, Shape shape, const void* elements, Residence residence) {
    auto* address = static_cast<std::byte*>(const_cast<void*>(elements));
    return {type, Layout::contiguous(std::move(shape)), {std::shared_ptr<void>(), address}, residence};
}

template <class T>
Tensor Tensor::of(DataType type, Shape shape, const std::vector<T>& values) {
    if (std::cmp_not_equal(values.size(), elementCount(shape))) {
        refuse("{} values don't fill the shape {}", values.size(), toString(shape));
    }
    Tensor tensor = zeros(type, std::move(shape));
    tensor.write(offsetsOf(tensor.layout), values.data());
    return tensor;
}

std::span<std::byte> Tensor::bytes() const {
    return {storage.get() + layout.offset * sizeOf(type), count() * sizeOf(type)};
}

Tensor Tensor::converted(DataType target) const {
    Tensor result = zeros(target, shape());
    copyElements(result, *this);
    return result;
}

template <class T>
std::vector<T> Tensor::values() const {
    std::vector<T> result(count());
    read(offsetsOf(layout), result.data());
    return result;
}

template <class T>
void Tensor::read(std::span<const std::int64_t> offsets, T* values) const {
    visitType(type, [&, base = storage.get()]<class Stored>(Stored) {
        for (std::size_t i = 0; i < offsets.size(); ++i) {
            // A file may hold any byte for true.
            std::conditional_t<std::is_same_v<Stored, bool>, std::uint8_t, Stored> element;
            std::memcpy(&element, base + offsets[i] * sizeof element, sizeof element);
            values[i] = kernels::convert<T>(static_cast<Stored>(element));
        }
    });
}

template <class T>
void Tensor::write(std::span<const std::int64_t> offsets, const T* values) const {
    visitType(type, [&, base = storage.get()]<class Stored>(Stored) {
        for (std::size_t i = 0; i < offsets.size(); ++i) {
            const auto element = kernels::convert<Stored>(values[i]);
            std::memcpy(base + offsets[i] * sizeof element, &element, sizeof element);
        }
    });
}

#define DNN_CUDA_INSTANTIATE(T)                                                             \
    template Tensor Tensor::of(DataType, Shape, const std::vector<T>&);                     \
    template std::vector<T> Tensor::values() const;                                         \
    template void Tensor::read(std::span<const std::int64_t>, std::add_pointer_t<T>) const; \
    template void Tensor::write(std::span<const std::int64_t>, const T*) const
DNN_CUDA_INSTANTIATE(float);
DNN_CUDA_INSTANTIATE(double);
DNN_CUDA_INSTANTIATE(long);
DNN_CUDA_INSTANTIATE(long long);
DNN_CUDA_INSTANTIATE(unsigned long long);

void copyElements(const Tensor& to, const Tensor& from) {
    if (to.type == from.type && to.layout.isContiguous() && from.layout.isContiguous()) {
        copyBytes(to.bytes().data(), from.bytes());
        return;
    }
    BlockWalker walker(IndexSpace{to.shape(), {to.layout.strides, from.layout.strides}}.select(to.layout.axisOrder()));
    visitWidest(from.type, [&]<class T>(T) {
        std::array<T, BlockWalker::kBlock> block;
        for (walker.restart({to.layout.offset, from.layout.offset}); walker.next() > 0;) {
            from.read(walker.offsets(1), block.data());
            to.write(walker.offsets(0), block.data());
        }
    });
}

bool identical(const Tensor& a, const Tensor& b) {
    return a.type == b.type && a.shape() == b.shape() &&
           std::ranges::equal(a.contiguous().bytes(), b.contiguous().bytes());
}

}  // namespace cv::dnn_cuda
