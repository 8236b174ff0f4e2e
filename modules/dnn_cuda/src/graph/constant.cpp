#include "graph/constant.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace cv::dnn_cuda {

struct Constant::State {
    DataType type = DataType::Float;
    Shape shape;
    int depth = 0;  ///< of the recipes that had not run when it was made

    std::recursive_mutex mutex;
    std::optional<Tensor> tensor;
    std::optional<Digest> digest;
    std::vector<Constant> sources;
    Recipe recipe;
};

Constant::Constant(Tensor tensor) : state_(std::make_shared<State>()) {
    state_->type = tensor.type;
    state_->shape = tensor.shape();
    state_->tensor = std::move(tensor);
}

Constant::Constant(DataType type, Shape shape, const Digest& operation, std::vector<Constant> sources, Recipe recipe)
    : state_(std::make_shared<State>()) {
    // Shape arithmetic is known by its value, however it was reached. A long chain must not outgrow the stack.
    constexpr std::int64_t kSmall = 16;
    constexpr int kDeepest = 32;
    State& state = *state_;
    state.type = type;
    state.shape = std::move(shape);
    state.sources = std::move(sources);
    state.recipe = std::move(recipe);
    if (elementCount(state.shape) > kSmall) {
        Digester digester;
        digester.add(operation, type, state.shape);
        for (const Constant& source : state.sources) {
            digester.add(source.digest());
            state.depth = std::max(state.depth, source.state_->depth + 1);
        }
        state.digest = digester.finish();
        if (state.depth < kDeepest) return;
    }
    std::ignore = tensor();
    state.depth = 0;
}

DataType Constant::type() const { return state_->type; }

const Shape& Constant::shape() const { return state_->shape; }

const Tensor& Constant::tensor() const {
    State& state = *state_;
    const std::scoped_lock lock(state.mutex);
    if (!state.tensor) {
        std::vector<Tensor> tensors;
        tensors.reserve(state.sources.size());
        for (const Constant& source : state.sources) tensors.push_back(source.tensor());
        state.tensor = state.recipe(tensors);
        state.sources.clear();
    }
    return *state.tensor;
}

const Digest& Constant::digest() const {
    State& state = *state_;
    const std::scoped_lock lock(state.mutex);
    if (!state.digest) {
        state.digest = Digester().add(state.type, state.shape, digestOf(tensor().contiguous().bytes())).finish();
    }
    return *state.digest;
}

}  // namespace cv::dnn_cuda
