#include "plan/libraries.hpp"

#include <algorithm>

#include "opencv2/dnn_cuda/csl/cublas.hpp"
#include "opencv2/dnn_cuda/csl/cudnn.hpp"
#include "opencv2/dnn_cuda/csl/handle.hpp"
#include "plan/families.hpp"
#include "plan/product_shape.hpp"
#include "plan/step_space.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::size_t kPlansEach = 4;
constexpr std::size_t kWorkspaceLimit = std::size_t{32} << 20;

/// Nothing where the library is not installed.
template <class Handle>
class LazyHandle {
public:
    const std::optional<Handle>& get() {
        if (std::exchange(tried_, true)) return handle_;
        try {
            handle_.emplace();
        } catch (const Error&) {
            handle_.reset();
        }
        return handle_;
    }

private:
    bool tried_ = false;
    std::optional<Handle> handle_;
};

csl::TensorDescription describe(const Place& place, Shape shape, Ints strides) {
    return {place.type == DataType::Half ? csl::FloatType::Half : csl::FloatType::Single, std::move(shape),
            std::move(strides), powerOfTwoIn(place.layout.offset * narrow<std::int64_t>(sizeOf(place.type)), 16)};
}

bool hasLibraryTypes(const Step& step) {
    if (!step.isProduct() || step.expression.has(Opcode::RowSquares)) return false;
    const DataType type = step.inputs[1].type;
    const auto forward = [](const Place& place) {
        return std::ranges::all_of(place.layout.strides, [](auto stride) { return stride >= 0; });
    };
    return (type == DataType::Half || type == DataType::Float) && step.inputs[0].type == type &&
           forward(step.inputs[0]) && forward(step.inputs[1]);
}

/// Where the library writes: dense, with the columns innermost, and the groups of a matrix product outermost.
Place bareResult(const Step& step) {
    const Shape& shape = step.expression.shape;
    const int rank = rankOf(shape);
    const Axes order = step.is<MatMul>() ? axisRange(0, rank) : joined(otherAxes({1}, rank), {1});
    const bool half = step.inputs[1].type == DataType::Half && step.output.type == DataType::Half;
    return {kScratch, half ? DataType::Half : DataType::Float, Layout::dense(shape, order), false,
            step.inputs[1].narrowed};
}

Step bareStep(const Step& step) {
    return {step.primitive,   step.inputs, Expression::result(step.inputs[1].type, step.expression.shape), {},
            bareResult(step), step.origin};
}

std::optional<csl::cublas::Product> asMatrices(const Step& step) {
    const Step bare = bareStep(step);
    const ProductShape shape(bare);
    if (shape.window.rank() > 0 || shape.groupRank > 1 || shape.space.rank() != shape.groupRank + 2 ||
        shape.channelPitch != 1)
        return std::nullopt;
    const auto matrices = [&](const Place& place, const Ints& strides, int axis, std::int64_t rows,
                              std::int64_t columns) {
        return describe(
            place, {shape.groups, rows, columns},
            {shape.groupRank > 0 ? strides[0] : 0, rows > 1 ? strides[shape.groupRank + axis] : columns, 1});
    };
    const csl::cublas::Product product{matrices(step.inputs[0], shape.inputStrides(), 0, shape.rows, shape.depth),
                                       matrices(step.inputs[1], shape.weightStrides(), 1, shape.columns, shape.depth),
                                       matrices(bare.output, shape.space.strides[0], 0, shape.rows, shape.columns)};
    return product.input.strides[1] >= shape.depth && product.weights.strides[1] >= shape.depth ? std::optional(product)
                                                                                                : std::nullopt;
}

std::optional<csl::cudnn::Convolution> asConvolution(const Step& step) {
    const auto* convolution = step.as<Convolution>();
    if (convolution == nullptr || convolution->window.rank() < 2 || isDepthwise(*convolution, step.inputs[1].shape()))
        return std::nullopt;
    const Window& window = convolution->window;
    if (std::ranges::min(window.pads) < 0 || std::ranges::contains(step.inputs[0].layout.strides, 0))
        return std::nullopt;
    Ints padsAfter;
    for (int axis = 0; axis < window.rank(); ++axis) {
        const std::int64_t needed = (step.expression.shape[2 + axis] - 1) * window.strides[axis] +
                                    (window.extents[axis] - 1) * window.dilations[axis] + 1 - window.pads[axis] -
                                    step.inputs[0].shape()[2 + axis];
        // Any padding short of one more stride gives the same output, and cuDNN is at its best with even padding.
        const std::int64_t even = window.pads[axis];
        padsAfter.push_back(even >= needed && even < needed + window.strides[axis] ? even : needed);
        if (padsAfter.back() < 0) return std::nullopt;
    }
    const auto whole = [](const Place& place) { return describe(place, place.shape(), place.layout.strides); };
    return csl::cudnn::Convolution{whole(step.inputs[0]),
                                   whole(step.inputs[1]),
                                   whole(bareResult(step)),
                                   window.strides,
                                   window.dilations,
                                   window.pads,
                                   padsAfter};
}

template <class Plan>
std::optional<Recipe> withEpilogue(const std::vector<Plan>& plans, std::size_t index, const Step& step,
                                   const Machine& machine) {
    if (index >= plans.size()) return std::nullopt;
    const Place bare = bareResult(step);
    const std::size_t bareBytes = Buffer{.type = bare.type, .layout = bare.layout}.bytes();
    Step epilogue{Map{}, {}, step.expression, joined(step.operands, {bare}), step.output, step.origin};
    for (Instruction& instruction : epilogue.expression.code) {
        if (instruction.opcode == Opcode::Result)
            instruction = {
                .opcode = Opcode::Load, .type = instruction.type, .operand = narrow<int>(step.operands.size())};
    }
    Recipe recipe;
    recipe.launches.emplace_back(
        [plan = plans[index], inputs = step.inputs, bareBytes](const Addresses& addresses, csl::StreamView stream) {
            plan.enqueue(
                {addresses.of(inputs[0]), addresses.of(inputs[1]), addresses.scratch, addresses.scratch + bareBytes},
                stream);
        });
    recipe.launches.emplace_back(planMap(epilogue, machine));
    recipe.scratchBytes = bareBytes + plans[index].workspaceBytes();
    return recipe;
}

}  // namespace

struct Libraries::Handles {
    LazyHandle<csl::cudnn::Handle> cudnn;
    LazyHandle<csl::cublas::Handle> cublas;
};

Libraries::Libraries() : handles_(std::make_unique<Handles>()) {}

Libraries::~Libraries() {
    const csl::CaptureExemption exemption;
    handles_.reset();
}

std::vector<Choice> Libraries::propose(const Step& step) {
    std::vector<Choice> choices;
    if (!hasLibraryTypes(step)) return choices;
    const char* family = asMatrices(step) ? "cublas" : asConvolution(step) ? "cudnn" : nullptr;
    for (std::size_t index = 0; family != nullptr && index < kPlansEach; ++index)
        choices.push_back({family, {narrow<std::int64_t>(index)}});
    return choices;
}

std::optional<Recipe> Libraries::realize(const Step& step, const Choice& choice, const Machine& machine) {
    if (!std::ranges::contains(propose(step), choice)) return std::nullopt;
    const auto index = narrow<std::size_t>(choice.parameters[0]);
    if (const auto product = asMatrices(step)) {
        const auto& handle = handles_->cublas.get();
        if (!handle) return std::nullopt;
        return withEpilogue(csl::cublas::ProductPlan::find(*handle, *product, kPlansEach, kWorkspaceLimit), index, step,
                            machine);
    }
    const auto convolution = asConvolution(step);
    const auto& handle = handles_->cudnn.get();
    if (!handle || !convolution) return std::nullopt;
    return withEpilogue(csl::cudnn::ConvolutionPlan::find(*handle, *convolution, index + 1, kWorkspaceLimit), index,
                        step, machine);
}

}  // namespace cv::dnn_cuda
