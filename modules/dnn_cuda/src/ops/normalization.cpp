#include "ops/operator_table.hpp"

namespace cv::dnn_cuda {
namespace {

double epsilonOf(Ctx c) { return c.real("epsilon", 1e-5); }

struct Standardized {
    Standardized(const Term& x, const Axes& axes, double epsilon)
        : centre(mean(x, axes)),
          deviation(sqrt(mean((x - centre) * (x - centre), axes) + epsilon)),
          y((x - centre) / deviation) {}

    Term centre, deviation, y;
};

Term perChannel(Ctx c, std::size_t index, const Term& x) {
    return alongAxis(cast(c.input(index), x.type()), 1, x.rank());
}

Outputs batchNormalization(Ctx c) {
    if (c.flag("training_mode")) fail("training mode is not supported");
    const Term x = widen(c.input(0, 2));
    const auto parameter = [&](std::size_t index) {
        return c.flag("spatial", true) ? perChannel(c, index, x) : cast(c.input(index), x.type());
    };
    const Term scale = parameter(1) / sqrt(parameter(4) + epsilonOf(c));
    return cast(x * scale + (parameter(2) - parameter(3) * scale), c.input(0).type());
}

Outputs instanceNormalization(Ctx c) {
    const Term x = widen(c.input(0, 2));
    const Term y = Standardized(x, axisRange(2, x.rank()), epsilonOf(c)).y;
    return cast(y * perChannel(c, 1, x) + perChannel(c, 2, x), c.input(0).type());
}

Outputs groupNormalization(Ctx c) {
    const auto groups = c.required<std::int64_t>("num_groups");
    if (groups < 1) fail("it has {} groups", groups);
    const Term x = splitAxis(widen(c.input(0, 2)), 1, {groups, c.input(0).extent(1) / groups});
    // By group in operator set 18, and by channel after it.
    const auto parameter = [&](std::size_t index) {
        return reshape(widen(c.input(index)),
                       joined({groups, c.input(index).count() / groups}, Shape(x.rank() - 3, 1)));
    };
    const Term y = Standardized(x, axisRange(2, x.rank()), epsilonOf(c)).y * parameter(1) + parameter(2);
    return mergeAxes(cast(y, c.input(0).type()), 1, 2);
}

Outputs layerNormalization(Ctx c) {
    const Term x = widen(c.input(0));
    const Standardized standard(x, axisRange(c.axis(x, -1), x.rank()), epsilonOf(c));
    Term y = standard.y * widen(c.input(1));
    if (c.hasInput(2)) y = y + widen(c.input(2));
    const DataType stash = c.dataType("stash_type", DataType::Float);
    return {cast(y, c.input(0).type()), cast(standard.centre, stash), cast(1 / standard.deviation, stash)};
}

Outputs rmsNormalization(Ctx c) {
    const Term x = widen(c.input(0));
    const Term y = x / sqrt(mean(x * x, axisRange(c.axis(x, -1), x.rank())) + epsilonOf(c));
    return cast(y * cast(c.input(1), y.type()), c.input(1).type());
}

Outputs lpNormalization(Ctx c) {
    const Term x = widen(c.input(0));
    const Axes axes{c.axis(x, -1)};
    const std::int64_t p = c.integer("p", 2);
    if (p != 1 && p != 2) fail("p is {}, but must be 1 or 2", p);
    const Term norm = p == 1 ? sum(abs(x), axes) : sqrt(sum(x * x, axes));
    return cast(select(equal(norm, 0), 0, x / norm), c.input(0).type());
}

Outputs meanVarianceNormalization(Ctx c) {
    const Term x = widen(c.input(0));
    const Standardized standard(x, normalizeAxes(c.integers("axes", {0, 2, 3}), x.rank()), 0);
    return cast((x - standard.centre) / (standard.deviation + 1e-9), c.input(0).type());
}

constexpr Operator kOperators[] = {
    {"BatchNormalization", batchNormalization, "training mode"},
    {"GroupNormalization", groupNormalization},
    {"InstanceNormalization", instanceNormalization},
    {"LayerNormalization", layerNormalization},
    {"LpNormalization", lpNormalization},
    {"MeanVarianceNormalization", meanVarianceNormalization},
    {"RMSNormalization", rmsNormalization},
};

}  // namespace

OperatorFamily normalizationOperators() { return {"Normalisation", kOperators}; }

}  // namespace cv::dnn_cuda
