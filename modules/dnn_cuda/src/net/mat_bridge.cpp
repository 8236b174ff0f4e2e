#include "net/mat_bridge.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

/// It allocates nothing: it only lets go of the owner when the last Mat does.
class OwnerAllocator final : public MatAllocator {
public:
    static const OwnerAllocator* instance() {
        static const auto* const allocator = new OwnerAllocator();  // Mats may outlive static objects
        return allocator;
    }

    UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step, AccessFlag flags,
                       UMatUsageFlags usage) const override {
        return Mat::getStdAllocator()->allocate(dims, sizes, type, data, step, flags, usage);
    }
    bool allocate(UMatData* data, AccessFlag /*flags*/, UMatUsageFlags /*usage*/) const override {
        return data != nullptr;
    }
    void deallocate(UMatData* data) const override {
        delete static_cast<std::shared_ptr<void>*>(data->userdata);
        delete data;
    }
};

DataType typeOfDepth(int depth) {
    switch (depth) {
        case CV_8U: return DataType::UInt8;
        case CV_8S: return DataType::Int8;
        case CV_16U: return DataType::UInt16;
        case CV_16S: return DataType::Int16;
        case CV_32S: return DataType::Int32;
        case CV_16F: return DataType::Half;
        case CV_32F: return DataType::Float;
        case CV_64F: return DataType::Double;
        default: fail("a blob of depth {} is not supported", depthToString(depth));
    }
}

/// A Mat has two axes or more, so vectors and scalars come as matrices.
Shape shapeOf(const Mat& mat, const TensorInfo& input) {
    Shape shape(mat.size.p, mat.size.p + mat.dims);
    if (mat.channels() > 1) shape.push_back(mat.channels());
    if (!input.shape || shape.size() != 2 || std::ranges::min(shape) > 1) return shape;
    const std::int64_t count = elementCount(shape);
    if (input.shape->size() == 1) return {count};
    return input.shape->empty() && count == 1 ? Shape() : shape;
}

Mat normalized(const Mat& mat, double scale, const Scalar& mean) {
    const int channels = mat.size[1];
    const bool uniform =
        std::all_of(mean.val, mean.val + std::min(channels, 4), [&](double value) { return value == mean[0]; });
    Mat result(mat.dims, mat.size.p, CV_32FC(mat.channels()));
    if (uniform && (channels <= 4 || mean[0] == 0)) {
        mat.convertTo(result, CV_32F, scale, -mean[0] * scale);
        return result;
    }
    if (channels > 4) fail("a mean has four values at most, but the blob has {} channels", channels);
    const auto planes = [&](const Mat& whole) { return whole.reshape(1, mat.size[0] * channels); };
    for (int plane = 0; plane < mat.size[0] * channels; ++plane) {
        planes(mat).row(plane).convertTo(planes(result).row(plane), CV_32F, scale, -mean[plane % channels] * scale);
    }
    return result;
}

}  // namespace

Mat matOwning(std::shared_ptr<void> owner, const std::vector<int>& sizes, int type, void* data) {
    Mat mat(sizes, type, data);
    auto held = std::make_unique<std::shared_ptr<void>>(std::move(owner));
    mat.u = new UMatData(OwnerAllocator::instance());
    mat.u->userdata = held.release();
    mat.u->data = mat.u->origdata = mat.data;
    mat.u->size = mat.total() * mat.elemSize();
    mat.addref();
    return mat;
}

void* ownedData(const Mat& mat) {
    return mat.u != nullptr && mat.u->currAllocator == OwnerAllocator::instance() ? mat.data : nullptr;
}

Mat toMat(const Tensor& tensor) {
    std::vector<int> sizes(std::max<std::size_t>(tensor.shape().size(), 2), 1);
    std::ranges::transform(tensor.shape(), sizes.begin(), narrow<int, std::int64_t>);
    const Tensor floats = tensor.type == DataType::Float ? tensor : tensor.converted(DataType::Float);
    return matOwning(floats.storage, sizes, CV_32F, floats.bytes().data());
}

Tensor toTensor(const Blob& blob, const TensorInfo& input) {
    if (blob.mat.dims == 0) fail("the blob for the input '{}' is empty", input.name);
    auto mat = std::make_shared<Mat>(blob.mat.isContinuous() || blob.mat.empty() ? blob.mat : blob.mat.clone());
    if (!mat->empty() && (blob.scale != 1 || blob.mean != Scalar())) *mat = normalized(*mat, blob.scale, blob.mean);
    return {typeOfDepth(mat->depth()),
            Layout::contiguous(shapeOf(*mat, input)),
            {mat, reinterpret_cast<std::byte*>(mat->data)}};
}

}  // namespace cv::dnn_cuda
