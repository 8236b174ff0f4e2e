#include "pipeline/conversion.hpp"

#include "ops/definition.hpp"

namespace cv::dnn_cuda {
namespace {

class Lowering final : public Definition {
public:
    explicit Lowering(std::function<Terms(const NodeContext&)> lower) : lower_(std::move(lower)) {}

    [[nodiscard]] Terms lower(const NodeContext& c) const override { return lower_(c); }

private:
    std::function<Terms(const NodeContext&)> lower_;
};

Axes orderOf(const Conversion& conversion, int rank) {
    if (conversion.from == conversion.to || rank < 3) return axisRange(0, rank);
    return conversion.to == Channels::Last ? joined(otherAxes({1}, rank), {1})
                                           : joined({0, rank - 1}, axisRange(1, rank - 1));
}

Term byChannel(const std::vector<double>& values, const Term& x, Channels channels) {
    if (values.size() == 1) return x.builder().scalar(DataType::Float, values[0]);
    const int axis = x.normalizeAxis(channels == Channels::First ? 1 : -1);
    if (std::ssize(values) != x.extent(axis))
        fail("a scale or mean has {} numbers, but there are {} channels", values.size(), x.extent(axis));
    return alongAxis(x.builder().vector(DataType::Float, values), axis, x.rank());
}

}  // namespace

Ints Conversion::reordered(const Ints& values) const { return pick(values, orderOf(*this, rankOf(values))); }

Term Conversion::operator()(const Term& x) const {
    Term y = transpose(x, orderOf(*this, x.rank()));
    if (normalization != Normalization())
        y = (cast(y, DataType::Float) - byChannel(normalization.mean, y, to)) * byChannel(normalization.scale, y, to);
    if (!type || *type == y.type()) return y;
    if (isFloat(*type) || *type == DataType::Bool) return cast(y, *type);
    return saturate(isFloat(y.type()) ? roundToEven(widen(y)) : cast(y, DataType::Double), *type);
}

Node definedNode(std::string op, std::string name, std::vector<TensorId> inputs, std::vector<TensorId> outputs,
                 std::function<Terms(const NodeContext&)> lower) {
    return {.op = std::move(op),
            .name = std::move(name),
            .inputs = std::move(inputs),
            .outputs = std::move(outputs),
            .definition = std::make_shared<Lowering>(std::move(lower))};
}

Node conversionNode(const Conversion& conversion, std::string name, TensorId input, TensorId output) {
    return definedNode("the format of", std::move(name), {input}, {output},
                       [conversion](const NodeContext& c) { return Terms{conversion(c.input(0))}; });
}

}  // namespace cv::dnn_cuda
