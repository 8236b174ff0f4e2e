#include "arrays.hpp"

#include "support/fail.hpp"

namespace cv::dnn_cuda::python {
namespace {

nb::dlpack::dtype dlpackTypeOf(DataType type) {
    using enum nb::dlpack::dtype_code;
    const auto code = type == DataType::Bool       ? Bool
                      : type == DataType::BFloat16 ? Bfloat
                      : isFloat(type)              ? Float
                      : isSignedInteger(type)      ? Int
                                                   : UInt;
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * sizeOf(type)), 1};
}

}  // namespace

DataType typeOf(const Array& array) {
    for (int number = 0; number <= static_cast<int>(DataType::Double); ++number) {
        if (dlpackTypeOf(static_cast<DataType>(number)) == array.dtype()) return static_cast<DataType>(number);
    }
    fail("its type is no real number, integer or bool that models have");
}

Shape shapeOf(const Array& array) { return {array.shape_ptr(), array.shape_ptr() + array.ndim()}; }

bool isContiguous(const Array& array, std::size_t first) {
    std::int64_t stride = 1;
    for (std::size_t axis = array.ndim(); array.size() > 0 && axis-- > first; stride *= array.shape_ptr()[axis]) {
        if (array.shape(axis) > 1 && array.stride(axis) != stride) return false;
    }
    return true;
}

nb::object toNumpy(const Tensor& tensor) {
    if (tensor.type == DataType::BFloat16) return toNumpy(tensor.converted(DataType::Float));
    using Storage = std::shared_ptr<std::byte>;
    auto storage = std::make_unique<Storage>(tensor.storage);
    const nb::capsule owner(storage.get(), [](void* held) noexcept { delete static_cast<Storage*>(held); });
    std::ignore = storage.release();
    const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
    return nb::ndarray<nb::numpy>(tensor.bytes().data(), shape.size(), shape.data(), owner, nullptr,
                                  dlpackTypeOf(tensor.type), nb::device::cpu::value)
        .cast(nb::rv_policy::reference);
}

}  // namespace cv::dnn_cuda::python
