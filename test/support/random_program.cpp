#include "support/random_program.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/evaluate.hpp"
#include "graph/movement.hpp"
#include "ops/activation.hpp"
#include "support/checks.hpp"

namespace cv::dnn_cuda::test {
namespace {

/// Every draw keeps values near 1, so that one tolerance holds at any depth.
class Generator {
public:
    Generator(unsigned seed, std::vector<Tensor>& inputs) : random_(seed), inputs_(inputs) {}

    Program run() {
        static constexpr std::array kDraws{
            &Generator::unary,       &Generator::binary,    &Generator::binary,       &Generator::convolution,
            &Generator::convolution, &Generator::pool,      &Generator::product,      &Generator::permuted,
            &Generator::reshaped,    &Generator::sliced,    &Generator::concatenated, &Generator::concatenated,
            &Generator::expanded,    &Generator::reduced,   &Generator::normalized,   &Generator::gathered,
            &Generator::attended,    &Generator::regrouped, &Generator::grown,        &Generator::projected,
            &Generator::gated,       &Generator::rolled};
        constexpr std::int64_t kLargest = 20000;
        terms_.push_back(input({between(1, 2), channels(), between(1, 9), between(2, 9)}));
        for (std::int64_t steps = between(4, 24); steps > 0; --steps) {
            const Term y =
                (this->*kDraws.at(between(0, std::ssize(kDraws) - 1)))(chance(4) ? anyTerm() : terms_.back());
            if (y.count() > 0 && y.count() <= kLargest) terms_.push_back(y);
        }
        Terms outputs{terms_.back()};
        while (chance(2)) outputs.push_back(anyTerm());
        return builder_.finish(outputs);
    }

private:
    std::int64_t between(std::int64_t low, std::int64_t high) {
        return std::uniform_int_distribution<std::int64_t>(low, high)(random_);
    }
    bool chance(int oneIn) { return between(1, oneIn) == 1; }
    std::int64_t channels() { return chance(2) ? 8 * between(1, 3) : between(1, 13); }
    int anyAxis(const Term& x) { return static_cast<int>(between(0, x.rank() - 1)); }
    Term anyTerm() { return terms_[between(0, std::ssize(terms_) - 1)]; }

    Term input(const Shape& shape) {
        inputs_.push_back(randomTensor(random_, DataType::Float, shape));
        return builder_.input(DataType::Float, shape);
    }
    Term weights(const Shape& shape, std::int64_t depth) {
        const double deviation = 1 / std::sqrt(static_cast<double>(depth));
        return chance(6) ? input(shape) * deviation
                         : builder_.constant(randomTensor(random_, DataType::Float, shape, deviation));
    }

    /// An earlier term that passes the test, or else a new one of the given shape.
    template <class Suits>
    Term partner(const Shape& shape, const Suits& suits) {
        for (int attempt = 0; attempt < 6; ++attempt) {
            if (const Term other = anyTerm(); other.rank() == rankOf(shape) && suits(other)) return other;
        }
        return chance(3) ? input(shape) : weights(shape, 1);
    }

    Term unary(const Term& x) { return chance(3) ? relu(x) : chance(2) ? x * sigmoid(x) : tanh(x); }

    Term binary(const Term& x) {
        Shape shape = x.shape();
        for (std::int64_t& extent : shape) extent = chance(3) ? extent : 1;
        const Term other = partner(shape, [&](const Term& y) {
            return std::ranges::equal(x.shape(), y.shape(), [](auto a, auto b) { return a == b || a == 1 || b == 1; });
        });
        return chance(3)   ? x * tanh(other)
               : chance(2) ? (other - x) * 0.7
               : chance(2) ? x + other * 0.5
                           : select(other > x, other, x);
    }

    Window windowOver(const Term& x, Shape& positions) {
        Window window;
        for (int axis = 2; axis < x.rank(); ++axis) {
            window.extents.push_back(between(1, x.extent(1) < 8 && x.rank() < 5 ? 7 : 3));
            window.strides.push_back(chance(4) ? 2 : 1);
            window.dilations.push_back(chance(5) ? 2 : 1);
            window.pads.push_back(window.extents.back() / 2 * window.dilations.back());
            positions.push_back((x.extent(axis) - 1) / window.strides.back() + 1);
        }
        return window;
    }

    Term convolution(const Term& x) {
        if (x.rank() < 3) return product(x);
        const std::int64_t groups = chance(4) ? x.extent(1) : chance(3) && x.extent(1) % 2 == 0 ? 2 : 1;
        Shape shape{x.extent(0), groups == x.extent(1) && groups > 1 ? groups : groups * channels()};
        const Window window = windowOver(x, shape);
        const Shape filter = joined({shape[1], x.extent(1) / groups}, window.extents);
        const Term y = builder_.add(Convolution{window, groups}, {x, weights(filter, elementCount(filter) / filter[0])},
                                    x.type(), shape);
        const auto perChannel = [&] { return alongAxis(weights({shape[1]}, 4), 1, y.rank()); };
        return chance(2) ? y + perChannel() : (y - perChannel()) * perChannel() + perChannel();
    }

    Term pool(const Term& x) {
        if (x.rank() < 3) return reduced(x);
        Shape shape{x.extent(0), x.extent(1)};
        const Window window = windowOver(x, shape);
        if (chance(2)) return builder_.add(Pool{window, Pool::Kind::Max}, {x}, x.type(), shape);
        return builder_.add(Pool{window, Pool::Kind::Sum}, {x}, x.type(), shape) / elementCount(window.extents);
    }

    Term product(const Term& x) {
        const Term rows = withRank(x, std::max(x.rank(), 2));
        if (chance(4) && rows.extent(-2) < 50) return matmul(tanh(rows), swapAxes(rows, -1, -2)) / rows.extent(-1);
        return matmul(rows, weights({x.extent(-1), channels()}, x.extent(-1)));
    }

    Term permuted(const Term& x) {
        Axes order = axisRange(0, x.rank());
        std::ranges::shuffle(order, random_);
        return transpose(x, order);
    }

    Term reshaped(const Term& x) {
        const int axis = anyAxis(x);
        if (axis + 1 < x.rank() && (x.rank() == 5 || chance(2))) return mergeAxes(x, axis, 2);
        std::int64_t factor = between(1, 4);
        while (x.extent(axis) % factor != 0) --factor;
        return x.rank() == 5 ? x : splitAxis(x, axis, {factor, x.extent(axis) / factor});
    }

    Term sliced(const Term& x) {
        const int axis = anyAxis(x);
        const std::int64_t start = between(0, x.extent(axis) / 2);
        const std::int64_t step = chance(3) ? 2 : 1;
        const std::int64_t most = (x.extent(axis) - start - 1) / step + 1;
        const Term y = slice(x, axis, start, between((most + 1) / 2, most), step);
        return chance(5) ? flip(y, axis) : y;
    }

    Term concatenated(const Term& x) {
        const int axis = anyAxis(x);
        const Axes others = otherAxes({axis}, x.rank());
        Terms parts{x, chance(2) ? unary(x) : x};
        Shape shape = x.shape();
        shape[axis] = between(1, 4);
        while (chance(2))
            parts.push_back(
                partner(shape, [&](const Term& y) { return pick(y.shape(), others) == pick(shape, others); }));
        std::ranges::shuffle(parts, random_);
        return concat(parts, axis);
    }

    Term expanded(const Term& x) {
        Shape shape = x.shape();
        for (std::int64_t& extent : shape) extent = extent == 1 ? between(1, 3) : extent;
        return expand(x, shape);
    }

    Axes someAxes(const Term& x) {
        Axes axes = axisRange(0, x.rank());
        std::ranges::shuffle(axes, random_);
        axes.resize(between(1, std::min(x.rank(), 2)));
        return axes;
    }

    Term reduced(const Term& x) { return chance(2) ? mean(x, someAxes(x)) : reduce(Opcode::Maximum, x, someAxes(x)); }

    Term normalized(const Term& x) {
        const Axes axes = someAxes(x);
        const Term centred = x - mean(x, axes);
        return chance(2) ? softmax(x, axes) : centred / sqrt(mean(centred * centred, axes) + 0.5);
    }

    Term gathered(const Term& x) {
        const int axis = anyAxis(x);
        if (chance(2)) return padAxis(x, axis, between(0, 2), between(0, 2), 0.5);
        return take(x, axis, builder_.constant(randomTensor(random_, DataType::UInt8, {between(1, 9)})));
    }

    Term attended(const Term& x) {
        const Term rows = withRank(x, std::max(x.rank(), 2));
        if (rows.count() / rows.extent(-1) * rows.extent(-2) > 20000) return x;
        const std::int64_t depth = 4 * between(1, 10);
        const auto projection = [&] {
            const Term y = matmul(rows, weights({x.extent(-1), depth}, x.extent(-1)));
            return chance(4) ? y : y + withRank(weights({chance(4) ? 1 : depth}, 4), y.rank());
        };
        const Term queries = projection() * 0.5;
        Term scores = matmul(queries, swapAxes(projection(), -1, -2)) / depth;
        if (chance(2)) scores = scores + weights({rows.extent(-2)}, 1);
        if (chance(2)) scores = select(positions(scores, -1) > positions(scores, -2), -1e38, scores);
        const Term shares = softmax(scores, {scores.rank() - 1});
        return chance(3) ? matmul(swapAxes(projection(), -1, -2), swapAxes(shares, -1, -2))
                         : matmul(shares, projection());
    }

    /// Rows that are normalised and then multiplied, of which only a few may be kept.
    Term projected(const Term& x) {
        const Term rows = unary(withRank(x, std::max(x.rank(), 2)));
        const Axes last{rows.rank() - 1};
        const Term centred = chance(3) ? rows : rows - mean(rows, last);
        const Term deviation = sqrt(mean(centred * centred, last) + 0.5);
        Term y = chance(2) ? centred / deviation : (1 / deviation) * centred;
        if (!chance(4)) y = y * weights({x.extent(-1)}, 1);
        if (chance(2)) y = y + weights({x.extent(-1)}, 4);
        y = product(y.rank() > 2 && chance(2) ? swapAxes(y, 0, 1) : y);
        if (chance(2)) y = y + weights({y.extent(-1)}, 4);
        return chance(3) ? sliced(sliced(reshaped(unary(y)))) : y;
    }

    /// Squeeze and excite.
    Term gated(const Term& x) {
        if (x.rank() < 3) return x;
        const Ints ones(x.rank() - 2, 1);
        const auto pointwise = [&](const Term& y, std::int64_t outputs) {
            return builder_.add(Convolution{{ones, ones, ones, Ints(ones.size())}},
                                {y, weights(joined({outputs, y.extent(1)}, ones), y.extent(1))}, y.type(),
                                joined({y.extent(0), outputs}, ones));
        };
        const Term hidden = relu(pointwise(mean(x, axisRange(2, x.rank())), channels()));
        return x * sigmoid(pointwise(hidden, x.extent(1)));
    }

    Term rolled(const Term& x) {
        const int axis = anyAxis(x);
        const std::int64_t cut = between(0, x.extent(axis));
        const Term y = concat({slice(x, axis, cut, x.extent(axis) - cut), slice(x, axis, 0, cut)}, axis);
        return chance(2) ? rolled(reshaped(y)) : y;
    }

    /// Split, and put together again with more.
    Term regrouped(const Term& x) {
        const int axis = anyAxis(x);
        const std::int64_t cut = between(0, x.extent(axis));
        const Term rest = slice(x, axis, cut, x.extent(axis) - cut);
        return concat({slice(x, axis, 0, std::max<std::int64_t>(cut - (chance(4) ? 1 : 0), 0)), rest, unary(rest)},
                      axis);
    }

    /// As in a DenseNet, each layer reads all before it.
    Term grown(const Term& x) {
        const int axis = anyAxis(x);
        Terms parts{x};
        for (std::int64_t layers = between(2, 3); layers > 0; --layers) {
            const Term all = concat(parts, axis);
            parts.push_back(unary(slice(all, axis, all.extent(axis) / 2, 1)));
        }
        return concat(parts, axis);
    }

    std::mt19937 random_;
    std::vector<Tensor>& inputs_;
    Builder builder_;
    Terms terms_;
};

}  // namespace

RandomProgram::RandomProgram(unsigned seed) { program = Generator(seed, inputs).run(); }

std::vector<Tensor> RandomProgram::evaluatePlainly() const {
    std::vector<Tensor> tensors(program.values.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) tensors[program.inputs[i]] = inputs[i];
    const auto tensorOf = [&](ValueId id) {
        const std::optional<Constant>& constant = program.values[id].constant;
        return constant ? constant->tensor() : tensors[id];
    };
    for (const Op& op : program.ops) {
        const Value& output = program.values[op.output];
        tensors[op.output] = evaluate(op.rebound(tensorOf, Tensor()), output.type, output.shape);
    }
    std::vector<Tensor> outputs(program.outputs.size());
    std::ranges::transform(program.outputs, outputs.begin(), tensorOf);
    return outputs;
}

}  // namespace cv::dnn_cuda::test
