#include "graph/profile.hpp"

#include <algorithm>

#include "graph/tensor_names.hpp"
#include "support/arithmetic.hpp"

namespace cv::dnn_cuda {
namespace {

bool contains(const ShapeRange& range, const Shape& shape) {
    if (shape.size() != range.min.size()) return false;
    return std::ranges::all_of(axisRange(0, rankOf(shape)), [&](int axis) {
        return shape[axis] >= range.min[axis] && shape[axis] <= range.max[axis] &&
               (shape[axis] - range.min[axis]) % range.step[axis] == 0;
    });
}

void complete(ShapeRange& range) {
    const std::size_t rank = range.min.size();
    if (range.step.empty()) range.step.assign(rank, 1);
    if (range.opt.size() != rank || range.max.size() != rank || range.step.size() != rank)
        fail("min, opt, max and step must have the same number of axes");
    for (std::size_t axis = 0; axis < rank; ++axis) {
        if (range.min[axis] < 0 || range.step[axis] < 1) fail("extents must be 0 or more, and steps 1 or more");
    }
    for (const Shape& shape : {range.opt, range.max}) {
        if (!contains(range, shape)) fail("{} is not within {}", toString(shape), toString(range));
    }
}

}  // namespace

std::string toString(const ShapeRange& range) {
    if (range.min == range.max) return toString(range.min);
    const bool hasSteps = std::ranges::any_of(range.step, [](std::int64_t step) { return step != 1; });
    return fmt::format("{} to {}{}", toString(range.min), toString(range.max),
                       hasSteps ? " in steps of " + toString(range.step) : "");
}

void requireWithin(const ShapeRange& range, const Shape& shape, std::string_view input) {
    if (!contains(range, shape))
        fail("the input '{}' has the shape {}, but its profile is {}", input, toString(shape), toString(range));
}

std::optional<Shape> declaredShape(const TensorInfo& input) {
    std::optional<Shape> shape = input.shape;
    if (shape && !shape->empty() && shape->front() == kFreeExtent) shape->front() = 1;
    return shape && !std::ranges::contains(*shape, kFreeExtent) ? shape : std::nullopt;
}

Profile::Profile(const Model& model, std::vector<ShapeRange> ranges) : ranges_(std::move(ranges)) {
    for (std::size_t i = 0; i < ranges_.size(); ++i) {
        const std::string& name = model.tensors[model.graph.inputs[i]].name;
        withContext([&] { return fmt::format("the profile of the input '{}'", name); }, [&] { complete(ranges_[i]); });
    }
}

Profile Profile::of(const Model& model, const Options& options, const std::function<Shape(TensorId)>& fallback) {
    std::map<TensorId, ShapeRange> given;
    for (const auto& [name, range] : options.shapes) {
        const TensorId id = inputNamed(model, name);
        if (!given.emplace(id, range).second) fail("the input '{}' has two profiles", model.tensors[id].name);
    }
    std::vector<ShapeRange> ranges;
    ranges.reserve(model.graph.inputs.size());
    for (const TensorId id : model.graph.inputs)
        ranges.push_back(given.contains(id) ? given[id] : ShapeRange::only(fallback(id)));
    return {model, std::move(ranges)};
}

Profile Profile::of(const Model& model, const Options& options) {
    return of(model, options, [&](TensorId id) {
        const std::optional<Shape> shape = declaredShape(model.tensors[id]);
        if (!shape) fail("the size of the input '{}' is free, so it needs a profile of shapes", model.tensors[id].name);
        return *shape;
    });
}

InputShapes Profile::at(Shape ShapeRange::* corner) const {
    InputShapes shapes;
    for (const ShapeRange& range : ranges_) shapes.push_back(range.*corner);
    return shapes;
}

std::optional<std::vector<InputShapes>> Profile::list() const {
    std::vector<InputShapes> all{at(&ShapeRange::min)};
    for (std::size_t input = 0; input < ranges_.size(); ++input) {
        const ShapeRange& range = ranges_[input];
        for (std::size_t axis = 0; axis < range.min.size(); ++axis) {
            const std::size_t before = all.size();
            for (std::int64_t extent = range.max[axis]; extent > range.min[axis]; extent -= range.step[axis]) {
                if (all.size() + before > kMostListed) return std::nullopt;
                for (std::size_t i = 0; i < before; ++i) all.emplace_back(all[i])[input][axis] = extent;
            }
        }
    }
    return all;
}

InputShapes Profile::draw(std::minstd_rand& random) const {
    // Many networks take only multiples of their stride, and kernels differ by the power of two in an extent.
    const std::int64_t grain = std::int64_t{1} << random() % 7;
    std::map<Ints, std::int64_t> drawn;
    InputShapes shapes;
    for (const ShapeRange& range : ranges_) {
        Shape& shape = shapes.emplace_back();
        for (int axis = 0; axis < rankOf(range.min); ++axis) {
            const auto [min, max, step] = std::tie(range.min[axis], range.max[axis], range.step[axis]);
            const std::int64_t extent = min + narrow<std::int64_t>(random()) % ((max - min) / step + 1) * step;
            const std::int64_t round = extent / grain * grain;
            const bool isAllowed = round >= min && (round - min) % step == 0;
            shape.push_back(drawn.try_emplace({axis, min, max, step}, isAllowed ? round : extent).first->second);
        }
    }
    return shapes;
}

}  // namespace cv::dnn_cuda
