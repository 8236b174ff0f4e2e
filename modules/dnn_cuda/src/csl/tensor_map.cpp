#include "opencv2/dnn_cuda/csl/tensor_map.hpp"

#include <bit>

#include <cuda.h>

#include "csl/driver.hpp"

namespace cv::dnn_cuda::csl {
namespace {

struct Elements {
    void* address;
    std::int64_t bytes;
    CUtensorMapDataType type;

    [[nodiscard]] std::int64_t ofBox() const { return kBoxBytes / bytes; }
};

Elements elementsAt(const void* address, TiledElement element) {
    constexpr std::array kTypes{
        std::pair{1, CU_TENSOR_MAP_DATA_TYPE_UINT8}, std::pair{2, CU_TENSOR_MAP_DATA_TYPE_FLOAT16},
        std::pair{4, CU_TENSOR_MAP_DATA_TYPE_FLOAT32}, std::pair{4, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32}};
    const auto [bytes, type] = kTypes.at(static_cast<std::size_t>(element));
    return {const_cast<void*>(address), bytes, type};
}

template <class T, class... Values>
std::array<T, sizeof...(Values)> arrayOf(Values... values) {
    return {static_cast<T>(values)...};
}

/// Where the last window starts, from the last element.
std::int64_t lastOrigin(const TiledImages::Axis& axis) {
    return (axis.windows - 1) * axis.stride - axis.pad - (axis.extent - 1);
}

template <std::size_t Rank>
CUresult encodeBoxes(CUtensorMap& map, Elements elements, const std::array<cuuint64_t, Rank>& extents,
                     const std::array<cuuint64_t, Rank - 1>& pitches, const std::array<cuuint32_t, Rank>& box) {
    static auto* const kEncode = driverFunction<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
    return kEncode(&map, elements.type, Rank, elements.address, extents.data(), pitches.data(), box.data(),
                   arrayOf<cuuint32_t>(1, 1, 1, 1, 1).data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                   Rank != 4 ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B : CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

auto extentsOf(const TiledImages& tiled) {
    return arrayOf<cuuint64_t>(tiled.channels, tiled.x.extent, tiled.y.extent, tiled.images);
}

auto pitchesOf(const TiledImages& tiled, Elements elements) {
    return arrayOf<cuuint64_t>(tiled.x.pitch * elements.bytes, tiled.y.pitch * elements.bytes,
                               tiled.imagePitch * elements.bytes);
}

CUresult encode(CUtensorMap& map, const TiledMatrix& matrix, std::int64_t boxRows, Elements elements) {
    return encodeBoxes(map, elements, arrayOf<cuuint64_t>(matrix.columns, matrix.rows),
                       arrayOf<cuuint64_t>(matrix.pitch * elements.bytes),
                       arrayOf<cuuint32_t>(elements.ofBox(), boxRows));
}

CUresult encode(CUtensorMap& map, const DealtMatrix& dealt, std::int64_t boxRows, Elements elements) {
    const auto& [matrix, width] = dealt;
    const std::int64_t pitch = matrix.pitch * elements.bytes;
    return encodeBoxes(map, elements, arrayOf<cuuint64_t>(matrix.columns, 2, 4, width / 2, matrix.rows / (4 * width)),
                       arrayOf<cuuint64_t>(pitch, width * pitch, 2 * pitch, 4 * width * pitch),
                       arrayOf<cuuint32_t>(elements.ofBox(), 2, 4, width / 2, boxRows / (4 * width)));
}

CUresult encode(CUtensorMap& map, const TiledPatches& patches, std::int64_t boxRows, Elements elements) {
    return encodeBoxes(map, elements, extentsOf(patches.images), pitchesOf(patches.images, elements),
                       arrayOf<cuuint32_t>(elements.ofBox(), patches.width, boxRows, 1));
}

CUresult encode(CUtensorMap& map, const TiledImages& tiled, std::int64_t boxRows, Elements elements) {
    static auto* const kEncode = driverFunction<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
    const auto& [images, imagePitch, channels, y, x] = tiled;
    return kEncode(&map, elements.type, 4, elements.address, extentsOf(tiled).data(), pitchesOf(tiled, elements).data(),
                   arrayOf<int>(-x.pad, -y.pad).data(), arrayOf<int>(lastOrigin(x), lastOrigin(y)).data(),
                   static_cast<cuuint32_t>(elements.ofBox()), static_cast<cuuint32_t>(boxRows),
                   arrayOf<cuuint32_t>(1, x.stride, y.stride, 1).data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                   CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

}  // namespace

bool TiledImages::isDescribable() const {
    const auto fitsByte = [](std::int64_t corner) { return corner >= -128 && corner <= 127; };
    const auto fits = [&](const Axis& axis) {
        return axis.stride <= 8 && axis.reach <= 255 && fitsByte(-axis.pad) && fitsByte(lastOrigin(axis));
    };
    return fits(y) && fits(x) && x.pitch >= channels && y.pitch >= x.extent * x.pitch &&
           imagePitch >= y.extent * y.pitch;
}

TensorMap makeTensorMap(const TiledTensor& tensor, std::int64_t boxRows, const void* address, TiledElement element) {
    CUtensorMap map{};
    const CUresult status = std::visit(
        [&](const auto& tiled) { return encode(map, tiled, boxRows, elementsAt(address, element)); }, tensor);
    if (status != CUDA_SUCCESS)
        throw CudaError("CUDA driver", status, "can't describe a tensor", std::source_location::current());
    return std::bit_cast<TensorMap>(map);
}

}  // namespace cv::dnn_cuda::csl
