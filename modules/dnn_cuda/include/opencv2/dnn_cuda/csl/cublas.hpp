#pragma once

#include <cstddef>
#include <memory>
#include <source_location>
#include <vector>

#include <cublasLt.h>

#include "opencv2/dnn_cuda/csl/library.hpp"
#include "opencv2/dnn_cuda/csl/stream.hpp"

namespace cv::dnn_cuda::csl {

void check(cublasStatus_t status, std::source_location where = std::source_location::current());

namespace cublas {

/// Loads cuBLASLt on first use. Copies share the handle.
class Handle {
public:
    Handle();
    [[nodiscard]] cublasLtHandle_t get() const noexcept { return handle_.get(); }

private:
    std::shared_ptr<cublasLtContext> handle_;
};

/// output[b, m, n] = sum over k of input[b, m, k] * weights[b, n, k]. Each last axis has stride 1.
struct Product {
    TensorDescription input, weights, output;
};

/// One of cuBLASLt's algorithms, ready to run a product.
class ProductPlan {
public:
    /// Up to `limit` plans in the order of cuBLASLt's heuristics. All sum in FP32, and none uses TF32.
    [[nodiscard]] static std::vector<ProductPlan> find(const Handle& handle, const Product& product, std::size_t limit,
                                                       std::size_t workspaceLimit);

    [[nodiscard]] std::size_t workspaceBytes() const noexcept { return found_.workspaceSize; }
    void enqueue(const ProductPointers& pointers, StreamView stream) const;

private:
    struct Descriptors;
    ProductPlan(Handle handle, std::shared_ptr<const Descriptors> descriptors,
                const cublasLtMatmulHeuristicResult_t& found);

    Handle handle_;
    std::shared_ptr<const Descriptors> descriptors_;
    cublasLtMatmulHeuristicResult_t found_;
};

}  // namespace cublas
}  // namespace cv::dnn_cuda::csl
