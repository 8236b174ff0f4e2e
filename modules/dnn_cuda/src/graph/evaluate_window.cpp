#include "graph/evaluate_window.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "graph/evaluate_expression.hpp"
#include "graph/index_space.hpp"
#include "support/parallel.hpp"

namespace cv::dnn_cuda {
namespace {

using kernels::scalar::add;
using kernels::scalar::multiply;

constexpr std::int64_t kPadding = -1;

template <class T>
T dot(const T* a, const T* b, std::int64_t count) {
    std::array<T, 8> sums{};  // independent, so that the loop vectorises
    std::int64_t i = 0;
    for (; i + 8 <= count; i += 8) {
        for (int lane = 0; lane < 8; ++lane) sums[lane] = add(sums[lane], multiply(a[i + lane], b[i + lane]));
    }
    T total = 0;
    for (; i < count; ++i) total = add(total, multiply(a[i], b[i]));
    for (const T sum : sums) total = add(total, sum);
    return total;
}

/// Calls `task` for each index, on several threads if the work repays starting them.
void forEachIndex(std::int64_t count, std::int64_t workEach, const std::function<void(std::int64_t)>& task) {
    constexpr std::int64_t kWorkOfThread = 1 << 22;
    const std::int64_t batch = 1 + kWorkOfThread / workEach;
    parallelFor((count + batch - 1) / batch, [&](std::size_t part) {
        const std::int64_t first = static_cast<std::int64_t>(part) * batch;
        for (std::int64_t i = first; i < std::min(count, first + batch); ++i) task(i);
    });
}

template <class T>
Tensor adopt(std::vector<T> values, const Shape& shape) {
    const DataType type = std::is_floating_point_v<T> ? DataType::Double
                          : std::is_signed_v<T>       ? DataType::Int64
                                                      : DataType::UInt64;
    const auto owner = std::make_shared<std::vector<T>>(std::move(values));
    return {type, Layout::contiguous(shape), {owner, reinterpret_cast<std::byte*>(owner->data())}};
}

std::int64_t planeOf(const Shape& shape) { return elementCount(std::span(shape).subspan(2)); }

/// For each tap of the window at one output pixel: the input's pixel, or kPadding.
Ints pixelsUnder(const Window& window, std::int64_t pixel, const Shape& input, const Shape& output) {
    Ints pixels{0};
    std::int64_t stride = 1;
    for (int axis = window.rank() - 1; axis >= 0; --axis) {
        const std::int64_t first = pixel % output[2 + axis] * window.strides[axis] - window.pads[axis];
        Ints wider;
        wider.reserve(pixels.size() * window.extents[axis]);
        for (std::int64_t tap = 0; tap < window.extents[axis]; ++tap) {
            const std::int64_t at = first + tap * window.dilations[axis];
            const bool inside = at >= 0 && at < input[2 + axis];
            for (const std::int64_t inner : pixels)
                wider.push_back(inside && inner != kPadding ? at * stride + inner : kPadding);
        }
        pixels = std::move(wider);
        pixel /= output[2 + axis];
        stride *= input[2 + axis];
    }
    return pixels;
}

template <class T>
Tensor convolveAs(const Convolution& convolution, const Tensor& input, const Tensor& filter, const Shape& shape) {
    const std::vector<T> x = input.values<T>();
    const std::vector<T> weights = filter.values<T>();
    std::vector<T> y(elementCount(shape));
    const std::int64_t channels = input.shape()[1];
    const std::int64_t inPlane = planeOf(input.shape());
    const std::int64_t outPlane = planeOf(shape);
    const std::int64_t depth = filter.count() / shape[1];
    forEachIndex(shape[0] * outPlane, filter.count(), [&](std::int64_t index) {
        const std::int64_t image = index / outPlane;
        const Ints pixels = pixelsUnder(convolution.window, index % outPlane, input.shape(), shape);
        std::vector<T> patch(channels * pixels.size());
        T* next = patch.data();
        for (std::int64_t channel = image * channels; channel < (image + 1) * channels; ++channel) {
            for (const std::int64_t pixel : pixels) *next++ = pixel == kPadding ? 0 : x[channel * inPlane + pixel];
        }
        for (std::int64_t out = 0; out < shape[1]; ++out) {
            const std::int64_t group = out / (shape[1] / convolution.groups);
            y[(image * shape[1] + out) * outPlane + index % outPlane] =
                dot(&patch[group * depth], &weights[out * depth], depth);
        }
    });
    return adopt(std::move(y), shape);
}

template <class T>
Tensor multiplyAs(const Tensor& a, const Tensor& b, const Shape& shape) {
    const std::vector<T> left = a.values<T>();
    const std::vector<T> right = b.values<T>();
    const Shape rows(shape.begin(), shape.end() - 1);
    const Ints leftRows = offsetsOf({rows, Layout::contiguous(a.shape()).broadcastStrides(rankOf(rows))});
    Ints rightStrides = Layout::contiguous(b.shape()).broadcastStrides(rankOf(rows));
    rightStrides.back() = 0;
    const Ints rightMatrices = offsetsOf({rows, rightStrides});
    const std::int64_t columns = shape.back();
    const std::int64_t depth = a.shape().back();
    std::vector<T> y(elementCount(shape));
    forEachIndex(elementCount(rows), columns * depth, [&](std::int64_t row) {
        for (std::int64_t column = 0; column < columns; ++column) {
            y[row * columns + column] = dot(&left[leftRows[row]], &right[rightMatrices[row] + column * depth], depth);
        }
    });
    return adopt(std::move(y), shape);
}

template <class T>
Tensor poolAs(const Pool& pool, const Tensor& input, const Shape& shape) {
    const std::vector<T> x = input.values<T>();
    const Opcode combiner = pool.kind == Pool::Kind::Sum ? Opcode::Add : Opcode::Maximum;
    std::vector<T> y(elementCount(shape), std::bit_cast<T>(identityOf(combiner, input.type)));
    Ints winners(y.size(), kPadding);
    const std::int64_t inPlane = planeOf(input.shape());
    const std::int64_t outPlane = planeOf(shape);
    for (std::int64_t position = 0; position < outPlane; ++position) {
        for (const std::int64_t pixel : pixelsUnder(pool.window, position, input.shape(), shape)) {
            for (std::int64_t plane = 0; pixel != kPadding && plane < shape[0] * shape[1]; ++plane) {
                const std::int64_t out = plane * outPlane + position;
                const T value = x[plane * inPlane + pixel];
                if (winners[out] == kPadding || kernels::scalar::sortsBefore(y[out], value)) winners[out] = pixel;
                y[out] = combine(combiner, y[out], value);
            }
        }
    }
    return pool.kind == Pool::Kind::ArgMax ? adopt(std::move(winners), shape) : adopt(std::move(y), shape);
}

}  // namespace

Tensor convolve(const Convolution& convolution, const Tensor& input, const Tensor& filter, const Shape& shape) {
    return visitWidest(filter.type, [&]<class T>(T) { return convolveAs<T>(convolution, input, filter, shape); });
}

Tensor multiplyMatrices(const Tensor& a, const Tensor& b, const Shape& shape) {
    return visitWidest(b.type, [&]<class T>(T) { return multiplyAs<T>(a, b, shape); });
}

Tensor attend(const Attention& attention, const std::vector<Tensor>& inputs, const Shape& shape) {
    const int rank = rankOf(shape);
    Shape pairs = shape;
    pairs.back() = inputs[1].shape()[rank - 2];
    std::vector<double> weights = multiplyMatrices(inputs[0], inputs[1], pairs).values<double>();
    const Tensor bias = inputs.size() > 3 ? inputs[3] : Tensor::zeros(DataType::Float, Shape(rank, 1));
    const std::vector<double> biases =
        bias.withLayout({pairs, bias.layout.broadcastStrides(rank), bias.layout.offset}).values<double>();
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = weights[i] * attention.scale + biases[i];
    for (std::size_t first = 0; first < weights.size(); first += pairs.back()) {
        const std::span row(&weights[first], pairs.back());
        const double largest = std::ranges::max(row);
        double sum = 0;
        for (double& weight : row) sum += weight = std::exp(weight - largest);
        for (double& weight : row) weight = attention.maskedRowsAreZero && std::isinf(largest) ? 0 : weight / sum;
    }
    const Tensor& values = inputs[2];
    const StridedView transposed =
        StridedView::permutation(values.shape(), joined(axisRange(0, rank - 2), {rank - 1, rank - 2}));
    return multiplyMatrices(adopt(std::move(weights), pairs), values.withLayout(transposed.appliedTo(values.layout)),
                            shape);
}

Tensor poolWindows(const Pool& pool, const Tensor& input, const Shape& shape) {
    return visitWidest(input.type, [&]<class T>(T) { return poolAs<T>(pool, input, shape); });
}

}  // namespace cv::dnn_cuda
