#include "support/layer_cases.hpp"

#include <cmath>

#include "support/checks.hpp"
#include "support/quantized_cases.hpp"

namespace cv::dnn_cuda::test {
namespace {

using M = TestModel;

TestAttributes padded(std::int64_t pad, std::int64_t stride = 1, int groups = 1) {
    return {{"pads", Ints(4, pad)}, {"strides", Ints(2, stride)}, {"group", groups}};
}

/// A channels-last feature map, which is in FP16 under that target.
Name features(M& m, const Shape& shape) {
    Shape input = shape;
    input[1] = 3;
    return m.conv(m.input(input), joined({shape[1], 3}, Shape(shape.size() - 2, 1)));
}

/// Reads a feature map, so that it stays one.
Name consumed(M& m, const Name& x, std::int64_t channels) { return m.conv(x, {8, channels, 1, 1}); }

Name stem(M& m) { return m.node("Relu", {m.conv(m.input({2, 3, 37, 41}), {24, 3, 7, 7}, padded(3, 2))}); }

Name residualBlock(M& m) {
    const Name x = features(m, {1, 64, 9, 11});
    return consumed(m, m.node("Relu", {m.node("Add", {m.conv(x, {64, 64, 3, 3}, padded(1)), x})}), 64);
}

Name deepPointwise(M& m) {
    const Name y = m.conv(features(m, {3, 1064, 5, 7}), {40, 1064, 1, 1}, padded(0, 2));
    return consumed(m, m.node("Mul", {y, m.node("Sigmoid", {y})}), 40);
}

Name oddConvolution(M& m) {
    return m.conv(features(m, {2, 13, 12, 9}), {7, 13, 2, 3},
                  {{"pads", Ints{0, 2, 1, 0}}, {"dilations", Ints{3, 2}}, {"strides", Ints{1, 2}}});
}

/// Nothing is the same along both axes, and a tap's channels end within a slab.
Name lopsidedConvolution(M& m) {
    return m.conv(features(m, {3, 72, 14, 19}), {40, 72, 2, 3},
                  {{"pads", Ints{1, 4, 3, 0}}, {"dilations", Ints{3, 2}}, {"strides", Ints{2, 3}}});
}

Name runTimeWeights(M& m) {
    return m.node("Conv", {features(m, {1, 12, 8, 8}), m.node("Mul", {m.input({10, 12, 3, 3}), m.scalar(0.1)})},
                  padded(1));
}

Name attention(M& m) {
    const auto heads = [&](const Name& x, const Ints& order) {
        const Name projected = m.node("MatMul", {x, m.weights({48, 48}, 0.1)});
        return m.node("Transpose", {m.node("Reshape", {projected, m.ints({2, 37, 3, 16})})}, {{"perm", order}});
    };
    const Name x = m.input({2, 37, 48});
    const Name scores = m.node("Softmax", {m.node("MatMul", {heads(x, {0, 2, 1, 3}), heads(x, {0, 2, 3, 1})})});
    return m.node("Transpose", {m.node("MatMul", {scores, heads(x, {0, 2, 1, 3})})}, {{"perm", Ints{0, 2, 1, 3}}});
}

/// Queries that are masked whole give zeros, as PyTorch exports it. The inputs are the model's own.
Name maskedAttention(M& m) {
    const Name scores =
        m.node("MatMul", {m.node("Mul", {m.input({2, 3, 45, 24}), m.scalar(0.2)}), m.input({2, 1, 24, 150})});
    const Name allowed = m.node("And", {m.input({2, 1, 45, 1}, DataType::Bool), m.input({150}, DataType::Bool)});
    const Name weights =
        m.node("Softmax",
               {m.node("Where", {allowed, m.node("Add", {scores, m.weights({3, 45, 150}, 1)}), m.scalar(-HUGE_VAL)})});
    return m.node("MatMul",
                  {m.node("Where", {m.node("IsNaN", {weights}), m.scalar(0), weights}), m.input({2, 1, 150, 40})});
}

/// With the channels first, as in YOLO11.
Name transposedAttention(M& m) {
    const Name queries = m.node("Transpose", {m.input({1, 2, 16, 35})}, {{"perm", Ints{0, 1, 3, 2}}});
    const Name scores = m.node("Mul", {m.node("MatMul", {queries, m.input({1, 2, 16, 35})}), m.scalar(0.25)});
    return m.node("MatMul", {m.input({1, 2, 32, 35}),
                             m.node("Transpose", {m.node("Softmax", {scores})}, {{"perm", Ints{0, 1, 3, 2}}})});
}

Name siblings(M& m) {
    const Name x = features(m, {2, 16, 6, 7});
    const auto branch = [&](std::int64_t channels) {
        return consumed(m, m.node("Relu", {m.conv(x, {channels, 16, 3, 3}, padded(1))}), channels);
    };
    return m.node("Concat", {branch(16), branch(40)}, {{"axis", 1}});
}

Name perceptron(M& m) {
    const Name hidden = m.node("Tanh", {m.node("MatMul", {m.input({197, 8}), m.weights({8, 1544}, 0.3)})});
    return m.node("Add", {m.node("MatMul", {hidden, m.weights({1544, 136}, 0.03)}), m.input({197, 136})});
}

/// The rows are far from centred, and their depth ends within a slab.
template <std::int64_t Depth>
Name normalizedProduct(M& m) {
    const Name rows = m.node("Add", {m.node("MatMul", {m.input({2, 99, 8}), m.weights({8, Depth}, 0.3)}), m.scalar(2)});
    const Name y = m.node("LayerNormalization", {rows, m.weights({Depth}, 1), m.weights({Depth}, 1)});
    return m.node("Add", {m.node("MatMul", {y, m.weights({Depth, 160}, 0.5 / std::sqrt(Depth))}), m.weights({160}, 1)});
}

Name squeezeAndExcite(M& m) {
    const Name x = features(m, {2, 40, 7, 9});
    const Name hidden = m.node("Relu", {m.conv(m.node("GlobalAveragePool", {x}), {10, 40, 1, 1})});
    return consumed(m, m.node("Mul", {x, m.node("Sigmoid", {m.conv(hidden, {40, 10, 1, 1})})}), 40);
}

template <DataType Type>
Name typedProduct(M& m) {
    return m.node("MatMul", {m.input({2, 1, 19, 21}, Type), m.input({3, 21, 5}, Type)});
}

Name layerNorm(M& m, const Shape& shape) {
    return m.node("LayerNormalization", {m.input(shape), m.weights({shape.back()}, 1), m.weights({shape.back()}, 1)});
}

Name upsampleAndAdd(M& m) {
    const Name larger = m.node("Resize", {features(m, {1, 16, 5, 6}), "", m.constant(floats({4}, {1, 1, 2, 2}))});
    return consumed(m, m.node("Add", {larger, features(m, {1, 16, 10, 12})}), 16);
}

TestAttributes poolOf(std::int64_t size, std::int64_t stride) {
    return {
        {"kernel_shape", Ints(2, size)}, {"strides", Ints(2, stride)}, {"pads", Ints(4, size / 2)}, {"ceil_mode", 1}};
}

}  // namespace

std::vector<LayerCase> layerCases() {
    const std::vector<LayerCase> cases{
        {"Stem", stem},
        {"ResidualBlock", residualBlock},
        {"DeepPointwise", deepPointwise},
        {"OddConvolution", oddConvolution},
        {"LopsidedConvolution", lopsidedConvolution},
        {"ShallowConvolution", [](M& m) { return m.conv(features(m, {2, 16, 1, 150}), {32, 16, 3, 3}, padded(1)); }},
        {"UnevenRows",
         [](M& m) { return m.conv(features(m, {1, 64, 60, 80}), {16, 64, 2, 1}, {{"pads", Ints{1, 0, 0, 0}}}); }},
        {"DeepPatches",
         [](M& m) {
             return m.conv(features(m, {3, 296, 13, 37}), {40, 296, 3, 2},
                           {{"pads", Ints{3, 0, 1, 2}}, {"dilations", Ints{2, 3}}});
         }},
        {"WideConvolution",
         [](M& m) { return consumed(m, m.conv(features(m, {2, 72, 17, 19}), {288, 72, 3, 3}, padded(1)), 288); }},
        {"RunTimeWeights", runTimeWeights},
        {"Grouped", [](M& m) { return m.conv(features(m, {2, 12, 7, 7}), {18, 4, 3, 3}, padded(1, 1, 3)); }},
        {"Convolution1d", [](M& m) { return m.conv(features(m, {2, 16, 50}), {9, 16, 5}, {{"pads", Ints{4, 0}}}); }},
        {"Convolution3d",
         [](M& m) { return m.conv(features(m, {1, 8, 5, 6, 7}), {16, 8, 3, 2, 3}, {{"pads", Ints(6, 1)}}); }},
        {"Transposed",
         [](M& m) {
             return m.node("ConvTranspose",
                           {features(m, {1, 16, 6, 5}), m.weights({16, 8, 4, 4}, 0.1), m.weights({8}, 1)},
                           padded(1, 2));
         }},
        {"Depthwise",
         [](M& m) { return consumed(m, m.conv(features(m, {2, 24, 9, 9}), {24, 1, 3, 3}, padded(1, 2, 24)), 24); }},
        {"WideDepthwise", [](M& m) { return m.conv(features(m, {1, 6, 12, 12}), {6, 1, 9, 9}, padded(4, 1, 6)); }},
        {"PlanarDepthwise", [](M& m) { return m.conv(m.input({2, 3, 9, 10}), {3, 1, 5, 5}, padded(2, 1, 3)); }},
        {"Classifier",
         [](M& m) {
             return m.node("Gemm", {m.input({1, 515}), m.weights({101, 515}, 0.04), m.weights({101}, 1)},
                           {{"transB", 1}});
         }},
        {"Attention", attention},
        {"MaskedAttention", maskedAttention},
        {"TransposedAttention", transposedAttention},
        {"Siblings", siblings},
        {"Perceptron", perceptron},
        {"NormalizedProduct", normalizedProduct<680>},
        {"OddNormalizedProduct", normalizedProduct<45>},
        {"SqueezeAndExcite", squeezeAndExcite},
        {"Patches", [](M& m) { return m.conv(m.input({1, 3, 40, 33}), {16, 3, 8, 8}, padded(0, 8)); }},
        {"DoubleProduct", typedProduct<DataType::Double>},
        {"IntegerProduct", typedProduct<DataType::Int64>},
        {"HalfProduct", typedProduct<DataType::Half>},
        {"BFloat16Product", typedProduct<DataType::BFloat16>},
        {"MaxPool",
         [](M& m) { return consumed(m, m.node("MaxPool", {features(m, {2, 16, 11, 12})}, poolOf(3, 2)), 16); }},
        {"PoolIndices",
         [](M& m) { return m.nodes("MaxPool", {m.input({2, 3, 8, 9}, DataType::Int8)}, poolOf(3, 2), 2)[1]; }},
        {"AveragePool", [](M& m) { return m.node("AveragePool", {m.input({1, 5, 13, 10})}, poolOf(5, 3)); }},
        {"GlobalPool", [](M& m) { return consumed(m, m.node("GlobalAveragePool", {features(m, {2, 72, 7, 7})}), 72); }},
        {"LongSum", [](M& m) { return m.node("ReduceMean", {m.input({3, 20011})}, {{"axes", Ints{1}}}); }},
        {"ShortRows", [](M& m) { return layerNorm(m, {301, 6}); }},
        {"LongRows", [](M& m) { return layerNorm(m, {3, 2555}); }},
        {"ColumnSoftmax", [](M& m) { return m.node("Softmax", {m.input({2, 150, 6, 6})}, {{"axis", 1}}); }},
        {"ArgMax", [](M& m) { return m.node("ArgMax", {m.input({5, 77, 3}, DataType::Int32)}, {{"axis", 1}}); }},
        {"Broadcast",
         [](M& m) {
             return m.node("Where", {m.input({3, 1, 1}, DataType::Bool), m.input({5, 1}), m.input({3, 1, 8})});
         }},
        {"Transpose", [](M& m) { return m.node("Transpose", {m.input({3, 70, 132})}, {{"perm", Ints{0, 2, 1}}}); }},
        {"OddTranspose", [](M& m) { return m.node("Transpose", {m.input({33, 2, 47}, DataType::UInt8)}); }},
        {"Misaligned",
         [](M& m) {
             return m.node("Relu", {m.node("Slice", {m.input({4, 19}), m.ints({3}), m.ints({19}), m.ints({1})})});
         }},
        {"LargeMap", [](M& m) { return m.node("Neg", {m.input({1100003}, DataType::Int8)}); }},
        {"UpsampleAndAdd", upsampleAndAdd},
        {"Bilinear",
         [](M& m) {
             return m.node("Resize", {m.input({1, 2, 7, 9}), "", "", m.ints({1, 2, 11, 20})}, {{"mode", "linear"}});
         }},
        {"LargeResize",
         [](M& m) {
             return m.node("Resize", {m.input({1, 17, 9, 9}), "", "", m.ints({1, 17, 255, 255})}, {{"mode", "linear"}});
         }},
        {"ShortSorts",
         [](M& m) {
             return m.nodes("TopK", {m.input({5, 37, 3}, DataType::Int8), m.ints({20})}, {{"axis", 1}}, 2)[1];
         }},
        {"LongSorts",
         [](M& m) {
             return m.nodes("TopK", {m.input({2, 9001}, DataType::Double), m.ints({9001})}, {{"largest", 0}}, 2)[1];
         }},
        {"SortsOfManyPasses",
         [](M& m) { return m.nodes("TopK", {m.input({3, 45001}, DataType::Half), m.ints({45001})}, {}, 2)[1]; }},
        {"SortsOfSpecialValues",
         [](M& m) {
             const Tensor values = Tensor::of(
                 DataType::Float, {9}, std::vector<double>{0, -NAN, -0.0, HUGE_VAL, NAN, -1, 0, -HUGE_VAL, 1e-42});
             return m.nodes("TopK", {m.input(values), m.ints({9})}, {}, 2)[1];
         }},
        {"SortsOfUnsigned",
         [](M& m) {
             const Name large = m.node("Cast", {m.input({20000}, DataType::Int32)}, {{"to", 12}});
             return m.nodes("TopK", {large, m.ints({20000})}, {}, 2)[1];
         }},
        {"Scatter",
         [](M& m) {
             return m.node("ScatterND", {m.input({10, 9, 5}), m.input({300, 2}, DataType::Int64), m.input({300, 5})},
                           {{"reduction", "add"}});
         }},
        {"Gather",
         [](M& m) {
             return m.node("Gather", {m.input({3, 10, 16}), m.input({4, 5}, DataType::Int64)}, {{"axis", 1}});
         }},
        {"GridSample", [](M& m) { return m.node("GridSample", {m.input({2, 3, 6, 7}), m.input({2, 5, 4, 2})}); }},
        {"RowScan",
         [](M& m) { return m.node("CumSum", {m.input({2, 5000}, DataType::Int32), m.scalar(1, DataType::Int64)}); }},
        {"ColumnScan",
         [](M& m) { return m.node("CumSum", {m.input({9, 300}), m.scalar(0, DataType::Int64)}, {{"reverse", 1}}); }},
    };
    return joined(cases, quantizedCases());
}

}  // namespace cv::dnn_cuda::test
