#include "plan/step_space.hpp"

#include <algorithm>
#include <numeric>

namespace cv::dnn_cuda {
namespace {

constexpr int kWidestAccess = 16;

int elementsPerAccess(const Place& place) { return kWidestAccess / static_cast<int>(sizeOf(place.type)); }

}  // namespace

int powerOfTwoIn(std::int64_t value, int limit) { return static_cast<int>(std::gcd(value, limit)); }

Ints stridesOf(const Place& place, const Shape& space) {
    const Layout& layout = place.layout;
    Ints strides = layout.broadcastStrides(rankOf(space));
    if (space.size() < 2 || space[0] > 1 || place.isConstant) return strides;
    for (int axis = 0; axis < layout.rank(); ++axis)
        strides[0] = std::max(strides[0], std::abs(layout.strides[axis]) * layout.shape[axis]);
    return strides;
}

IndexSpace spaceOf(const Step& step, const std::vector<Ints>& extra) {
    IndexSpace space{step.expression.shape, {}};
    for (const Place& place : joined(step.operands, {step.output}))
        space.strides.push_back(stridesOf(place, space.extents));
    space.strides = joined(std::move(space.strides), extra);
    return space;
}

int denseWidth(const Place& place, const Ints& strides, int axis, int limit) {
    if (strides[axis] != 1) return 1;
    std::int64_t common = place.layout.offset;
    for (const int other : otherAxes({axis}, rankOf(strides))) common = std::gcd(common, strides[other]);
    // A wider vector is made of several 16-byte accesses.
    return common % elementsPerAccess(place) == 0 ? limit : powerOfTwoIn(common, limit);
}

int vectorWidth(const Step& step, const IndexSpace& space, int axis, int widest) {
    const std::vector<Place> places = joined(step.operands, {step.output});
    int wanted = 1;
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (space.strides[i][axis] != 0) wanted = std::max(wanted, elementsPerAccess(places[i]));
    }
    return powerOfTwoIn(space.extents[axis], std::min(wanted, widest));
}

Work workOf(const Step& step) {
    Work work;
    const auto positions = static_cast<double>(elementCount(step.expression.shape));
    for (const Place& place : joined(step.reads(), {step.output})) {
        const auto [first, end] = place.layout.bounds();
        auto elements = static_cast<double>(std::min(elementCount(place.shape()), end - first));
        if (place.layout.rank() > rankOf(step.expression.shape)) elements = std::min(elements, positions);
        work.bytes += elements * static_cast<double>(sizeOf(place.type));
    }
    if (step.is<Attention>()) {
        const Shape& keys = step.inputs[1].shape();
        const std::int64_t valueDepth = step.expression.shape.back();
        work.flops = 2 * positions / static_cast<double>(valueDepth) *
                     static_cast<double>(keys.end()[-2] * (keys.back() + valueDepth));
    }
    if (step.isProduct()) {
        const Shape& weights = step.inputs[1].shape();
        const std::int64_t depth = step.is<MatMul>() ? weights.back() : elementCount(weights) / weights[0];
        work.flops = 2 * positions * static_cast<double>(depth);
    }
    return work;
}

}  // namespace cv::dnn_cuda
