#include "layers/layer_table.hpp"
#include "ops/pooling.hpp"

namespace cv::dnn_cuda {
namespace {

using In = const Term&;

Term batchNorm(LayerCtx c, In x) {
    const bool weighted = c.flag("has_weight") || c.flag("scale_bias");
    const bool biased = c.flag("has_bias") || c.flag("scale_bias");
    const auto perChannel = [&](std::size_t index) {
        return alongAxis(c.blob(index), std::min(1, x.rank() - 1), x.rank());
    };
    // Caffe stores running sums, and their divisor in a third blob.
    Term share = c.scalar(1);
    if (!weighted && !biased && c.blobCount() > 2 && c.flag("use_global_stats", true)) {
        const Term divisor = element(flatten(c.blob(2)), 0, 0);
        share = select(equal(divisor, 0), 0, 1 / divisor);
    }
    const Term weight = weighted ? perChannel(c.blobCount() - (biased ? 2 : 1)) : c.scalar(1);
    const Term scale = weight / sqrt(perChannel(1) * share + c.real("eps", 1e-5));
    return x * scale + ((biased ? perChannel(c.blobCount() - 1) : c.scalar(0)) - scale * perChannel(0) * share);
}

Term standardized(LayerCtx c, In x, int firstAxis, double epsilon) {
    if (firstAxis >= x.rank()) return x - x;
    return c.call("LayerNormalization", {x, c.scalar(1)}, {{"axis", firstAxis}, {"epsilon", epsilon}});
}

Term meanVariance(LayerCtx c, In x) {
    const int first = c.flag("across_channels") ? 1 : 2;
    if (c.flag("normalize_variance", true)) return standardized(c, x, first, c.real("eps", 1e-9));
    return x - mean(x, axisRange(first, x.rank()));
}

Outputs layerNorm(LayerCtx c) {
    const Term x = c.input(0);
    const int axis = c.axis(x, -1);
    OptionalTerms inputs{x};
    for (std::size_t i = 1; i < c.operandCount(); ++i)
        inputs.emplace_back(reshape(c.operand(i), pick(x.shape(), axisRange(axis, x.rank()))));
    return c.call("LayerNormalization", inputs, {{"axis", axis}, {"epsilon", c.real("epsilon", 1e-5)}});
}

Outputs instanceOrGroupNorm(LayerCtx c) {
    return c.call(c.type(), {c.input(0), c.operand(1), c.operand(2)},
                  {{"epsilon", c.real("epsilon", 1e-5)}, {"num_groups", c.integer("num_groups", 0)}});
}

Term localResponse(LayerCtx c, In x) {
    const std::int64_t size = c.positive("local_size", 5);
    const bool spatial = c.choice("norm_region", {"ACROSS_CHANNELS", "WITHIN_CHANNEL"}) == "WITHIN_CHANNEL";
    const auto count = static_cast<double>(spatial ? size * size : size);
    const double alpha = c.real("alpha", 1e-4) * (c.flag("norm_by_size", true) ? 1 : count);
    const double beta = c.real("beta", 0.75);
    const double bias = c.real("bias", 1);
    if (!spatial) return c.call("LRN", {x}, {{"size", size}, {"alpha", alpha}, {"beta", beta}, {"bias", bias}});
    const Window window{{size, size}, {1, 1}, {1, 1}, {size / 2, size / 2}};
    const Term sums = pool(Pool::Kind::Sum, x * x, window, spatialExtents(c.picture(0)));
    return x * apply(Opcode::Power, sums * (alpha / count) + bias, -beta);
}

Outputs normalize(LayerCtx c) {
    const Term x = c.input(0);
    const std::int64_t start = c.integer("start_axis", 1);
    const std::int64_t end = c.integer("end_axis", c.flag("across_spatial", true) ? -1 : start);
    const Axes axes = axisRange(x.normalizeAxis(start), x.normalizeAxis(end) + 1);
    const double p = c.real("p", 2);
    const Term total = sum(c.call("Pow", {abs(x), c.scalar(p)}), axes) + c.real("eps", 1e-10);
    const Term y = x / c.call("Pow", {total, c.scalar(1 / p)});
    if (c.blobCount() == 0) return y;
    Shape shape(x.rank(), 1);
    for (const int axis : axes) shape[axis] = c.blob(0).count() == 1 ? 1 : x.extent(axis);
    return y * reshape(c.blob(0), shape);
}

/// FlowNet's, of which only the subtraction of the batch's mean is left at inference.
Outputs augmentData(LayerCtx c) {
    const Term x = c.picture(0);
    return x - mean(x, c.flag("mean_per_pixel") ? Axes{0} : Axes{0, 2, 3});
}

constexpr LayerType kTypes[] = {
    {"BatchNorm", forEachInput<batchNorm>},
    {"DataAugmentation", augmentData},
    {"GroupNormalization", instanceOrGroupNorm},
    {"InstanceNormalization", instanceOrGroupNorm},
    {"LRN", forEachInput<localResponse>},
    {"LayerNormalization", layerNorm},
    {"MVN", forEachInput<meanVariance>},
    {"Normalize", normalize},
    {"NormalizeBBox", normalize},
};

}  // namespace

LayerFamily normalizationLayers() { return {"Normalisation", kTypes}; }

}  // namespace cv::dnn_cuda
