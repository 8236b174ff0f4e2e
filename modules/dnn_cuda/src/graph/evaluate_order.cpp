#include "graph/evaluate_order.hpp"

#include <algorithm>
#include <numeric>

#include "graph/evaluate_expression.hpp"

namespace cv::dnn_cuda {

Tensor sortRows(const Sort& sort, const Tensor& keys) {
    const std::int64_t length = keys.shape().back();
    Ints order(keys.count());
    visitWidest(keys.type, [&]<class T>(T) {
        const std::vector<T> values = keys.values<T>();
        for (std::int64_t first = 0; first < std::ssize(order); first += length) {
            const std::span row(&order[first], length);
            std::ranges::iota(row, 0);
            std::ranges::stable_sort(row, [&](std::int64_t a, std::int64_t b) {
                if (sort.direction == Sort::Direction::Descending) std::swap(a, b);
                return kernels::scalar::sortsBefore(values[first + a], values[first + b]);
            });
        }
    });
    return Tensor::of(DataType::Int64, keys.shape(), order);
}

Tensor scanRows(const Scan& scan, const Tensor& input) {
    return visitWidest(input.type, [&]<class T>(T) {
        std::vector<T> values = input.values<T>();
        for (std::int64_t i = 0; i < std::ssize(values); ++i) {
            if (i % input.shape().back() != 0) values[i] = combine(scan.combiner, values[i - 1], values[i]);
        }
        return Tensor::of(widened(input.type), input.shape(), values);
    });
}

Tensor scatterRows(const Scatter& scatter, const Tensor& data, const Tensor& targets, const Tensor& updates) {
    return visitWidest(data.type, [&]<class T>(T) {
        std::vector<T> values = data.values<T>();
        const std::vector<T> changes = updates.values<T>();
        const Ints rows = targets.values<std::int64_t>();
        const std::int64_t width = data.shape()[1];
        for (std::int64_t i = 0; i < std::ssize(changes); ++i) {
            const std::int64_t row = rows[i / width];
            if (row < 0 || row >= data.shape()[0]) continue;
            T& value = values[row * width + i % width];
            value = combine(scatter.combiner, value, changes[i]);
        }
        return Tensor::of(widened(data.type), data.shape(), values);
    });
}

Tensor suppressBoxes(const Suppress& suppress, const Tensor& boxes, const Tensor& groups) {
    const std::vector<float> corners = boxes.values<float>();
    const Ints groupOf = groups.values<std::int64_t>();
    const auto [rows, count] = std::tie(groups.shape()[0], groups.shape()[1]);
    const bool lists = suppress.result == Suppress::Result::List;
    const std::int64_t width = lists ? suppress.limit : count;
    Ints result(rows * width, lists ? -1 : 0);
    for (std::int64_t row = 0; row < rows; ++row) {
        Ints kept;
        for (std::int64_t box = 0; box < count && std::ssize(kept) < suppress.limit; ++box) {
            const std::int64_t i = row * count + box;
            const auto hides = [&](std::int64_t better) {
                return groupOf[better] == groupOf[i] && kernels::scalar::overlap(&corners[4 * better], &corners[4 * i],
                                                                                 suppress.threshold, suppress.pixel);
            };
            if (groupOf[i] == 0 || std::ranges::any_of(kept, hides)) continue;
            result[row * width + (lists ? std::ssize(kept) : box)] = lists ? box : 1;
            kept.push_back(i);
        }
    }
    return Tensor::of(lists ? DataType::Int32 : DataType::Bool, {rows, width}, result);
}

}  // namespace cv::dnn_cuda
