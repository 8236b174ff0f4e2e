#include <cstdint>

#include "csl/shared_library.hpp"
#include "opencv2/dnn_cuda/csl/check.hpp"
#include "opencv2/dnn_cuda/csl/cublas.hpp"
#include "support/arithmetic.hpp"

#define DNN_CUDA_CUBLAS(name) DNN_CUDA_IMPORT(library(), name)

namespace cv::dnn_cuda::csl {
namespace {

const SharedLibrary& library() {
    static const auto* const loaded = new SharedLibrary(fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR));
    return *loaded;
}

}  // namespace

void check(cublasStatus_t status, std::source_location where) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    throw CudaError("cuBLASLt", status, DNN_CUDA_CUBLAS(cublasLtGetStatusString)(status), where);
}

namespace cublas {
namespace {

/// A row-major (batch, rows, columns) tensor is, to cuBLASLt, a batch of column-major (columns, rows) matrices.
cublasLtMatrixLayoutOpaque_t describe(const TensorDescription& tensor) {
    cublasLtMatrixLayoutOpaque_t layout{};
    check(DNN_CUDA_CUBLAS(cublasLtMatrixLayoutInit_internal)(&layout, sizeof layout,
                                                             tensor.type == FloatType::Half ? CUDA_R_16F : CUDA_R_32F,
                                                             tensor.shape[2], tensor.shape[1], tensor.strides[1]));
    const auto set = [&](cublasLtMatrixLayoutAttribute_t name, auto value) {
        check(DNN_CUDA_CUBLAS(cublasLtMatrixLayoutSetAttribute)(&layout, name, &value, sizeof value));
    };
    set(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, narrow<std::int32_t>(tensor.shape[0]));
    set(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, tensor.strides[0]);
    return layout;
}

cublasLtMatmulPreferenceOpaque_t preferencesFor(const Product& product, std::uint64_t workspaceLimit) {
    cublasLtMatmulPreferenceOpaque_t preferences{};
    check(DNN_CUDA_CUBLAS(cublasLtMatmulPreferenceInit_internal)(&preferences, sizeof preferences));
    const auto set = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
        check(DNN_CUDA_CUBLAS(cublasLtMatmulPreferenceSetAttribute)(&preferences, name, &value, sizeof value));
    };
    set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspaceLimit);
    // The other schemes add up a split sum in the output's type.
    set(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, narrow<std::uint32_t>(product.weights.alignment));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, narrow<std::uint32_t>(product.input.alignment));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, narrow<std::uint32_t>(product.output.alignment));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, narrow<std::uint32_t>(product.output.alignment));
    return preferences;
}

}  // namespace

Handle::Handle() {
    cublasLtHandle_t handle = nullptr;
    check(DNN_CUDA_CUBLAS(cublasLtCreate)(&handle));
    handle_.reset(handle, DNN_CUDA_CUBLAS(cublasLtDestroy));
}

// cuBLASLt takes them through pointers to non-const, but only reads them.
struct ProductPlan::Descriptors {
    mutable cublasLtMatmulDescOpaque_t operation{};
    mutable cublasLtMatrixLayoutOpaque_t weights, input, output;

    explicit Descriptors(const Product& product)
        : weights(describe(product.weights)), input(describe(product.input)), output(describe(product.output)) {
        check(DNN_CUDA_CUBLAS(cublasLtMatmulDescInit_internal)(&operation, sizeof operation, CUBLAS_COMPUTE_32F,
                                                               CUDA_R_32F));
        const cublasOperation_t transpose = CUBLAS_OP_T;
        check(DNN_CUDA_CUBLAS(cublasLtMatmulDescSetAttribute)(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose,
                                                              sizeof transpose));
    }
};

ProductPlan::ProductPlan(Handle handle, std::shared_ptr<const Descriptors> descriptors,
                         const cublasLtMatmulHeuristicResult_t& found)
    : handle_(std::move(handle)), descriptors_(std::move(descriptors)), found_(found) {}

std::vector<ProductPlan> ProductPlan::find(const Handle& handle, const Product& product, std::size_t limit,
                                           std::size_t workspaceLimit) {
    const auto described = std::make_shared<const Descriptors>(product);
    auto preferences = preferencesFor(product, workspaceLimit);
    std::vector<cublasLtMatmulHeuristicResult_t> results(limit);
    int count = 0;
    const cublasStatus_t status = DNN_CUDA_CUBLAS(cublasLtMatmulAlgoGetHeuristic)(
        handle.get(), &described->operation, &described->weights, &described->input, &described->output,
        &described->output, &preferences, narrow<int>(limit), results.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};
    check(status);
    results.resize(count);
    std::vector<ProductPlan> plans;
    for (const auto& result : results) {
        if (result.state == CUBLAS_STATUS_SUCCESS) plans.push_back({handle, described, result});
    }
    return plans;
}

void ProductPlan::enqueue(const ProductPointers& pointers, StreamView stream) const {
    const float one = 1;
    const float zero = 0;
    const Descriptors& described = *descriptors_;
    check(DNN_CUDA_CUBLAS(cublasLtMatmul)(handle_.get(), &described.operation, &one, pointers.weights,
                                          &described.weights, pointers.input, &described.input, &zero, pointers.output,
                                          &described.output, pointers.output, &described.output, &found_.algo,
                                          pointers.workspace, found_.workspaceSize, stream.get()));
}

}  // namespace cublas
}  // namespace cv::dnn_cuda::csl
