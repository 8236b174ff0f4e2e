#include <algorithm>
#include <array>

#include "csl/cudnn/descriptor.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda::csl::cudnn {
namespace {

constexpr std::int64_t kInput = 1;
constexpr std::int64_t kWeights = 2;
constexpr std::int64_t kOutput = 3;

Descriptor describe(const TensorDescription& tensor, std::int64_t id) {
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
             tensor.type == FloatType::Half ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT)
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.shape)
        .set(CUDNN_ATTR_TENSOR_STRIDES, tensor.strides)
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, std::int64_t{tensor.alignment})
        .finalize();
}

/// Not yet finalized.
Descriptor describe(const Convolution& convolution) {
    const Descriptor window =
        Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
            .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
            .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
            .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
                 narrow<std::int64_t>(convolution.strides.size()))
            .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, convolution.strides)
            .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, convolution.dilations)
            .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, convolution.padsBefore)
            .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, convolution.padsAfter)
            .finalize();
    return Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, describe(convolution.input, kInput))
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W, describe(convolution.weights, kWeights))
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, describe(convolution.output, kOutput))
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, window)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.0F)
        .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.0F);
}

bool isAcceptable(const Descriptor& configuration, FloatType type) {
    const Descriptor engine =
        configuration.children(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
    const auto behaviour = engine.values<cudnnBackendBehaviorNote_t>(
        CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT);
    const auto numerics = engine.values<cudnnBackendNumericalNote_t>(
        CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
    const auto harmless = [&](cudnnBackendNumericalNote_t note) {
        // On FP32 data, tensor cores mean TF32.
        return note == CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP ||
               (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && type == FloatType::Half);
    };
    return !std::ranges::contains(behaviour, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) &&
           std::ranges::all_of(numerics, harmless);
}

}  // namespace

ConvolutionPlan::ConvolutionPlan(Handle handle, std::shared_ptr<const Descriptor> plan, std::size_t workspaceBytes)
    : handle_(std::move(handle)), plan_(std::move(plan)), workspaceBytes_(workspaceBytes) {}

std::vector<ConvolutionPlan> ConvolutionPlan::find(const Handle& handle, const Convolution& convolution,
                                                   std::size_t limit, std::size_t workspaceLimit) {
    constexpr std::size_t kMostConfigurations = 64;
    Descriptor operation = describe(convolution);
    if (!operation.tryFinalize()) return {};
    Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle.get());
    if (!graph.tryFinalize()) return {};
    Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_A);
    if (!heuristics.tryFinalize()) return {};

    std::vector<ConvolutionPlan> plans;
    for (const Descriptor& configuration :
         heuristics.children(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, kMostConfigurations)) {
        if (plans.size() == limit) break;
        if (!isAcceptable(configuration, convolution.input.type)) continue;
        auto plan = std::make_shared<Descriptor>(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
        plan->set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle.get())
            .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
        if (!plan->tryFinalize()) continue;
        const auto workspace = narrow<std::size_t>(
            plan->values<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1).at(0));
        if (workspace <= workspaceLimit) plans.push_back({handle, std::move(plan), workspace});
    }
    return plans;
}

void ConvolutionPlan::enqueue(const ProductPointers& pointers, StreamView stream) const {
    const std::array<std::int64_t, 3> ids{kInput, kWeights, kOutput};
    const std::array<const void*, 3> addresses{pointers.input, pointers.weights, pointers.output};
    const Descriptor pack = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                                .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
                                .setArray(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, addresses.size(),
                                          static_cast<const void*>(addresses.data()))
                                .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, pointers.workspace)
                                .finalize();
    check(DNN_CUDA_CUDNN(cudnnSetStream)(handle_.get(), stream.get()));
    check(DNN_CUDA_CUDNN(cudnnBackendExecute)(handle_.get(), plan_->get(), pack.get()));
}

}  // namespace cv::dnn_cuda::csl::cudnn
