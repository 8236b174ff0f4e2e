#include "net/gpu_mats.hpp"

#include <algorithm>

#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/device.hpp"

namespace cv::dnn_cuda {
namespace {

Tensor rowsOf(const Mat& mat) {
    if (mat.step[0] % mat.elemSize1() != 0) fail("a GpuMat's step of {} bytes splits its elements", mat.step[0]);
    Tensor rows =
        Tensor::borrow(typeOfDepth(mat.depth()), {mat.rows, std::int64_t{mat.cols} * mat.channels()}, mat.data);
    rows.layout.strides[0] = narrow<std::int64_t>(mat.step1());
    return rows;
}

/// The declared shape, with the batch size, or else one free extent, as the number of elements has it.
Shape unflattened(const Mat& mat, const TensorInfo& input) {
    Shape shape = input.shape.value();
    if (!shape.empty() && shape.back() == kFreeExtent) shape.back() = mat.cols;
    if (!shape.empty()) shape[0] = std::ranges::contains(shape.begin() + 1, shape.end(), kFreeExtent) ? 1 : kFreeExtent;
    const auto count = narrow<std::int64_t>(mat.total());
    if (const auto free = std::ranges::find(shape, kFreeExtent); free != shape.end()) {
        *free = 1;
        if (std::ranges::min(shape) > 0) *free = count / elementCount(shape);
    }
    if (std::ranges::contains(shape, kFreeExtent) || elementCount(shape) != count)
        fail("a GpuMat of {} rows and {} columns does not suit the input '{}'", mat.rows, mat.cols, input.name);
    return shape;
}

/// The shape that its elements have as they lie, and how they become the input.
std::pair<Shape, Conversion> interpret(const Blob& blob, const TensorInfo& input) {
    const Mat& mat = blob.mat;
    const int channels = mat.channels();
    const Shape declared = input.shape.value_or(Shape(4, kFreeExtent));
    const auto allows = [&](int axis) {
        return declared.size() == 4 && (declared[axis] == channels || declared[axis] == kFreeExtent);
    };
    Shape shape{1, mat.rows, mat.cols, channels};
    Conversion conversion{Channels::Last, Channels::First};
    if (declared.size() == 4 && declared[1] != channels && declared[3] == channels) {
        conversion.to = Channels::Last;
    } else if (channels == 1 && !allows(1)) {
        shape =
            declared.size() == 2 && declared[1] == kFreeExtent ? Shape{mat.rows, mat.cols} : unflattened(mat, input);
        conversion.from = Channels::First;
    }
    const Shape result = conversion.reordered(shape);
    const std::int64_t planes = result.size() < 2 ? 1 : result[conversion.to == Channels::First ? 1 : 3];
    if (blob.mean != Scalar() && planes > 4)
        fail("a mean has four values at most, but the blob has {} channels", planes);
    conversion.normalization.scale = {blob.scale};
    if (blob.mean != Scalar()) conversion.normalization.mean.assign(blob.mean.val, blob.mean.val + planes);
    return {shape, conversion};
}

void write(cuda::GpuMat& mat, const Tensor& result, Session& session) {
    const Shape& shape = result.shape();
    if (mat.empty()) fail("a GpuMat must be allocated before it can take an output of {}", toString(shape));
    const Tensor rows = rowsOf(headerOf(mat));
    Conversion conversion{.type = rows.type};
    const Shape picture{1, mat.channels(), mat.rows, mat.cols};
    if (mat.channels() > 1 && shape == picture) conversion.to = Channels::Last;
    if (rows.count() != result.count() || (mat.channels() > 1 && shape != picture && shape.back() != mat.channels()))
        fail("a GpuMat of {} rows, {} columns and {} channels does not suit an output of {}", mat.rows, mat.cols,
             mat.channels(), toString(shape));
    session.copyOut(result, conversion, rows);
}

}  // namespace

Mat headerOf(const cuda::GpuMat& mat) {
    return mat.empty() ? Mat() : Mat(mat.rows, mat.cols, mat.type(), mat.data, mat.step);
}

Mat hostCopyOf(const Blob& blob) {
    if (blob.kind != Blob::Kind::GpuMat) return blob.mat.clone();
    Mat copy(blob.mat.size(), blob.mat.type());
    // Without a GPU it can only wrap host memory, which suits the host evaluator.
    if (csl::whyNoDevice()) return blob.mat.clone();
    csl::check(cudaMemcpy2D(copy.data, copy.step, blob.mat.data, blob.mat.step, copy.cols * copy.elemSize(), copy.rows,
                            cudaMemcpyDefault));
    return copy;
}

void passGpuBlob(Session& session, TensorId input, const Blob& blob) {
    const auto [shape, conversion] = interpret(blob, session.model().tensors[input]);
    session.setInput(input, {rowsOf(blob.mat), shape}, conversion);
}

Blob asPlainBlob(const Blob& blob, const TensorInfo& input) {
    const auto [shape, conversion] = interpret(blob, input);
    const Mat copy = hostCopyOf(blob);
    const Layout lying = Layout::contiguous(shape);
    const Tensor tensor = viewOf(copy).withLayout({conversion.reordered(shape), conversion.reordered(lying.strides)});
    return {toMat(tensor.converted(tensor.type)), blob.scale, blob.mean};
}

bool isOnGpu(OutputArrayOfArrays destination) {
    return destination.kind() == _InputArray::CUDA_GPU_MAT ||
           destination.kind() == _InputArray::STD_VECTOR_CUDA_GPU_MAT;
}

void writeToGpuMats(OutputArrayOfArrays destination, const std::vector<Tensor>& results, Session& session) {
    if (destination.kind() == _InputArray::CUDA_GPU_MAT)
        return write(*static_cast<cuda::GpuMat*>(destination.getObj()), results.at(0), session);
    auto& mats = *static_cast<std::vector<cuda::GpuMat>*>(destination.getObj());
    if (mats.size() != results.size())
        fail("there are {} outputs, but {} allocated GpuMats", results.size(), mats.size());
    for (std::size_t i = 0; i < mats.size(); ++i) write(mats[i], results[i], session);
}

}  // namespace cv::dnn_cuda
