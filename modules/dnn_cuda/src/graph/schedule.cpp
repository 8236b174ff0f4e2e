#include "graph/schedule.hpp"

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {

std::size_t Buffer::bytes() const {
    const auto used = checkedProduct(layout.bounds().second, narrow<std::int64_t>(sizeOf(type)));
    return roundUp(narrow<std::size_t>(used), kBufferAlignment);
}

Tensor Buffer::packedConstant() const {
    const auto elements = narrow<std::int64_t>(bytes() / sizeOf(type));
    Tensor packed = Tensor::zeros(type, Shape{elements});
    copyElements(packed.withLayout(layout), constant.value().tensor());
    return packed;
}

Digest Buffer::packedDigest() const { return Digester().add(constant.value().digest(), type, layout).finish(); }

}  // namespace cv::dnn_cuda
