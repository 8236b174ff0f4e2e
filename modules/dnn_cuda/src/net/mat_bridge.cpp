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

constexpr std::pair<int, DataType> kDepths[] = {
    {CV_8U, DataType::UInt8},      {CV_8S, DataType::Int8},    {CV_16U, DataType::UInt16}, {CV_16S, DataType::Int16},
    {CV_32S, DataType::Int32},     {CV_16F, DataType::Half},   {CV_32F, DataType::Float},  {CV_64F, DataType::Double},
#if CV_VERSION_MAJOR >= 5
    {CV_Bool, DataType::Bool},     {CV_32U, DataType::UInt32}, {CV_64S, DataType::Int64},  {CV_64U, DataType::UInt64},
    {CV_16BF, DataType::BFloat16},
#endif
};

bool isUnshaped(const Mat& mat) { return mat.dims == 0 && mat.empty(); }

Mat normalized(const Mat& mat, double scale, const Scalar& mean) {
    const int channels = mat.dims > 1 ? mat.size[1] : 1;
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

DataType typeOfDepth(int depth) {
    const auto* found = std::ranges::find(kDepths, depth, &std::pair<int, DataType>::first);
    if (found == std::end(kDepths)) fail("a blob of depth {} is not supported", depthToString(depth));
    return found->second;
}

int depthOf(DataType type) {
    const auto* found = std::ranges::find(kDepths, type, &std::pair<int, DataType>::second);
    if (found == std::end(kDepths)) fail("a Mat can't hold {}", nameOf(type));
    return found->first;
}

MatShape toMatShape(const Shape& shape) {
    MatShape sizes;
    for (const std::int64_t extent : shape) sizes.push_back(narrow<int>(extent));
#if CV_VERSION_MAJOR >= 5
    if (shape.empty()) return MatShape::scalar();
#endif
    return sizes;
}

Mat matOwning(std::shared_ptr<void> owner, const Shape& shape, int type, void* data) {
    Mat mat(toMatShape(shape), type, data);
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

Tensor asInVersion(int major, const Tensor& result) {
    const DataType type = major < 5 && result.type != DataType::Int8 ? DataType::Float : widened(result.type);
    Tensor typed = result.type == type ? result : result.converted(type);
    if (major >= 5 || result.shape().size() >= 2) return typed;
    return typed.withLayout(Layout::contiguous({result.count(), 1}));
}

Mat toMat(const Tensor& tensor) {
    const Tensor result = asInVersion(CV_VERSION_MAJOR, tensor);
    return matOwning(result.storage, result.shape(), depthOf(result.type), result.bytes().data());
}

Tensor viewOf(const Mat& mat) {
    if (isUnshaped(mat)) return Tensor::zeros(DataType::Float, Shape{0});
    Shape shape(mat.size.p, mat.size.p + mat.dims);
    if (mat.channels() > 1) shape.push_back(mat.channels());
    const auto dense = std::make_shared<Mat>(mat.isContinuous() || mat.empty() ? mat : mat.clone());
    return {typeOfDepth(mat.depth()),
            Layout::contiguous(std::move(shape)),
            {dense, reinterpret_cast<std::byte*>(dense->data)}};
}

Shape withDeclaredRank(const Shape& shape, const TensorInfo& input) {
    if (!input.shape || shape.size() != 2 || std::ranges::min(shape) > 1) return shape;
    const std::int64_t count = elementCount(shape);
    if (input.shape->size() == 1) return {count};
    return input.shape->empty() && count == 1 ? Shape() : shape;
}

void requireBlob(const Mat& mat, std::string_view input) {
    if (isUnshaped(mat)) fail("the blob for the input '{}' is empty", input);
}

Tensor toTensor(const Blob& blob, const TensorInfo& input) {
    requireBlob(blob.mat, input.name);
    const bool isPlain = blob.mat.empty() || (blob.scale == 1 && blob.mean == Scalar());
    const Tensor tensor = viewOf(
        isPlain ? blob.mat : normalized(blob.mat.isContinuous() ? blob.mat : blob.mat.clone(), blob.scale, blob.mean));
    return tensor.withLayout(Layout::contiguous(withDeclaredRank(tensor.shape(), input)));
}

}  // namespace cv::dnn_cuda
