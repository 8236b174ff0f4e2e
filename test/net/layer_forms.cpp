#include "net/layer_forms.hpp"

#include "net/net_fixture.hpp"

namespace cv::dnn_cuda::test {
namespace {

using Forms = std::vector<LayerForm>;
using Sizes = std::vector<int>;

constexpr int kVersion = 100 * CV_VERSION_MAJOR + CV_VERSION_MINOR;

Mat uniform(const Sizes& sizes, double low = -1, double high = 1) {
    Mat mat(sizes, CV_32F);
    randu(mat, low, high);
    return mat;
}

Mat weights(const Sizes& sizes) { return uniform(sizes, -0.25, 0.25); }
Mat positive(const Sizes& sizes) { return uniform(sizes, 0.5, 1.5); }
Mat picture(int channels = 4, int height = 7, int width = 9) { return uniform({2, channels, height, width}); }
Mat numbers(const Sizes& sizes, const std::vector<float>& values) { return Mat(values, true).reshape(1, sizes); }

/// In OpenCV 4 they are floats.
Mat withDepth(const Mat& whole, [[maybe_unused]] int depth) {
    Mat converted;
    whole.convertTo(converted, CV_VERSION_MAJOR < 5 ? CV_32F : depth);
    return converted;
}

Mat wholeNumbers(const Sizes& sizes, int low, int end, int depth = CV_32S) {
    Mat mat(sizes, CV_32S);
    randu(mat, low, end);
    return withDepth(mat, depth);
}

Mat truths(const Sizes& sizes) {
#if CV_VERSION_MAJOR >= 5
    return wholeNumbers(sizes, 0, 2, CV_Bool);
#else
    return wholeNumbers(sizes, 0, 2);
#endif
}

Forms activations() {
    Forms forms;
    for (const char* type : {"AbsVal",      "Asinh",     "Atan",
                             "BNLL",        "Ceil",      "Celu",
                             "Cos",         "Cosh",      "Dropout",
                             "ELU",         "Erf",       "Exp",
                             "Floor",       "Gelu",      "GeluApproximation",
                             "HardSigmoid", "HardSwish", "Identity",
                             "Mish",        "ReLU",      "ReLU6",
                             "Round",       "Selu",      "Shrink",
                             "Sigmoid",     "Sign",      "Silence",
                             "Sin",         "Sinh",      "SoftMax",
                             "Softmax",     "Softplus",  "Softsign",
                             "Swish",       "TanH",      "ThresholdedRelu",
                             "Hardmax"})
        forms.push_back({type, {}, {uniform({2, 3, 4, 5}, -3, 3)}});
    for (const char* type : {"Acos", "Asin", "Atanh", "Log", "Reciprocal", "Sqrt", "Tan"})
        forms.push_back({type, {}, {uniform({2, 3, 5}, 0.2, 0.9)}});
    for (const char* type : {"Celu", "ELU", "HardSigmoid", "Selu", "Shrink", "ThresholdedRelu"})
        forms.push_back(
            {type, {{"alpha", 0.4}, {"beta", 0.3}, {"gamma", 2}, {"bias", 0.1}, {"lambd", 0.7}}, {picture()}});
    return joined(forms, Forms{
                             {"Acosh", {}, {uniform({3, 5}, 1.1, 3)}},
                             {"Not", {}, {truths({3, 5})}},
                             {"ReLU", {{"negative_slope", 0.1}}, {picture(), picture()}},
                             {"ReLU6", {{"min_value", -0.5}, {"max_value", 0.25}}, {picture()}},
                             {"ChannelsPReLU", {}, {picture()}, {weights({4})}},
                             {"PReLU", {}, {picture()}, {weights({1})}},
                             {"Power", {{"power", 2}, {"scale", 0.5}, {"shift", -0.2}}, {picture()}},
                             {"Power", {{"power", -0.7}, {"shift", 2}}, {picture()}},
                             {"Exp", {{"base", 2}, {"scale", 0.5}, {"shift", 1}}, {picture()}},
                             {"Dropout", {{"scale_train", 0}, {"dropout_ratio", 0.3}}, {picture()}},
                             {"Softmax", {{"axis", 2}, {"log_softmax", 1}}, {picture()}},
                         });
}

Forms windows() {
    const auto convolution = [](const char* type, Parameters parameters, const Sizes& input, const Sizes& filter,
                                int outputs) {
        parameters.emplace_back("num_output", outputs);
        parameters.emplace_back("kernel_size",
                                dnn::DictValue::arrayInt(&filter[2], static_cast<int>(filter.size()) - 2));
        return LayerForm{type, parameters, {uniform(input)}, {weights(filter), weights({1, outputs})}};
    };
    const Mat regions =
        numbers({4, 5}, {0, 0, 0, 35, 27, 1, 3.2F, 4.9F, 30, 18, 1, 14, 10, 14, 10, 0, -20, -9, 150, 90});
    Forms forms{
        convolution("Convolution", {{"pad", 1}}, {2, 4, 7, 9}, {6, 4, 3, 3}, 6),
        convolution("Convolution", {{"pad", {1, 2}}, {"stride", {2, 1}}, {"dilation", {1, 2}}, {"group", 2}},
                    {2, 4, 7, 9}, {6, 2, 2, 3}, 6),
        convolution("Convolution", {{"pad_mode", "SAME"}, {"stride", 2}}, {1, 3, 8, 9}, {5, 3, 3, 3}, 5),
        convolution("Convolution", {{"pad_mode", "VALID"}, {"stride", 3}}, {1, 3, 8, 9}, {5, 3, 2, 2}, 5),
        convolution("Convolution", {{"pad", 1}, {"stride", 2}}, {2, 3, 11}, {5, 3, 3}, 5),
        convolution("Convolution", {{"pad", {1, 0, 1}}}, {1, 2, 4, 5, 6}, {3, 2, 3, 2, 3}, 3),
        {"Convolution", {{"kernel_size", 2}, {"num_output", 3}, {"bias_term", 0}}, {picture(), weights({3, 4, 2, 2})}},
        convolution("Deconvolution", {{"pad", 1}, {"stride", 2}, {"adj", 1}}, {2, 4, 5, 6}, {4, 3, 3, 3}, 3),
        convolution("Deconvolution", {{"stride", {2, 3}}, {"group", 2}}, {1, 4, 5, 6}, {4, 3, 2, 4}, 6),
        convolution("Deconvolution", {{"pad_mode", "SAME"}, {"stride", 2}, {"adj", 1}}, {1, 4, 5, 6}, {4, 3, 4, 4}, 3),
        {"Pooling", {{"kernel_size", 3}, {"stride", 2}, {"pad", 1}}, {picture(4, 8, 9)}},
        {"Pooling", {{"kernel_size", 1}, {"stride", 2}}, {picture(4, 4, 6)}},
        {"ROIPooling", {{"pooled_h", 3}, {"pooled_w", 7}, {"spatial_scale", 0.25}}, {picture(), regions}},
        {"ROIPooling", {{"pooled_h", 2}, {"pooled_w", 3}}, {picture(2, 29, 37), regions.rowRange(0, 3)}},
        {"PSROIPooling", {{"output_dim", 2}, {"group_size", 3}, {"spatial_scale", 0.25}}, {picture(18), regions}},
        {"MaxUnpool",
         {{"pool_k_w", 2},
          {"pool_k_h", 2},
          {"pool_pad_w", 0},
          {"pool_pad_h", 0},
          {"pool_stride_w", 2},
          {"pool_stride_h", 2}},
         {uniform({1, 3, 4, 5}), wholeNumbers({1, 3, 4, 5}, 0, 80)}},
    };
    if (kVersion >= 407)
        forms.push_back(
            convolution("Convolution", {{"pad", {0, 0, 1, 1}}, {"stride", 2}}, {1, 3, 8, 8}, {5, 3, 3, 3}, 5));
    for (const char* pool : {"max", "ave", "sum"}) {
        const auto add = [&](Parameters parameters, const Mat& input) {
            parameters.emplace_back("pool", pool);
            forms.push_back({"Pooling", parameters, {input}, {}, 1});
        };
        add({{"kernel_h", 2}, {"kernel_w", 3}, {"stride", 2}, {"pad", 1}}, picture(4, 7, 10));
        add({{"kernel_size", 3}, {"stride", 2}, {"pad_mode", "SAME"}, {"ave_pool_padded_area", 0}}, picture(4, 8, 9));
        add({{"kernel_size", 2}, {"pad", {0, 0, 1, 1}}, {"ceil_mode", 0}}, picture());
        add({{"global_pooling", 1}}, picture());
        add({{"global_pooling_w", 1}}, picture());
        add({{"kernel_size", 3}, {"stride", 2}}, uniform({2, 3, 11}));
        add({{"kernel_size", {2, 3, 2}}, {"stride", {1, 2, 2}}}, uniform({1, 2, 4, 5, 6}));
    }
    return forms;
}

Forms products() {
    const Parameters attention{{"num_heads", 2}, {"qkv_hidden_sizes", {16, 16, 16}}};
    return {
        {"InnerProduct", {{"num_output", 5}}, {picture(3, 2, 4)}, {weights({5, 24}), weights({1, 5})}},
        {"InnerProduct", {{"num_output", 5}, {"axis", 2}, {"bias_term", 0}}, {picture(3, 2, 4)}, {weights({5, 8})}},
        {"InnerProduct", {{"bias_term", 0}}, {uniform({2, 3, 4}), uniform({2, 4, 5})}},
        {"Gemm",
         {{"constB", 1},
          {"constC", 1},
          {"have_bias", 1},
          {"transB", 1},
          {"real_ndims_C", 1},
          {"alpha", 0.5},
          {"beta", 2}},
         {uniform({3, 8})},
         {weights({5, 8}), weights({5})}},
        {"Gemm",
         {{"have_bias", 1}, {"transA", 1}, {"real_ndims_C", 2}},
         {uniform({8, 3}), weights({8, 5}), weights({3, 1})}},
        {"MatMul", {{"transB", 1}}, {uniform({2, 1, 3, 4}), uniform({3, 5, 4})}},
        {"MatMul", {{"real_ndims_C", 1}}, {uniform({2, 3, 4})}, {weights({4, 5}), weights({5})}},
        {"Einsum",
         {{"equation", "bij,bkj->bik"},
          {"inputSize", 2},
          {"outputSize", 1},
          {"inputShapes0", {2, 3, 4}},
          {"inputShapes1", {2, 5, 4}}},
         {uniform({2, 3, 4}), uniform({2, 5, 4})}},
        {"Attention", attention, {uniform({2, 5, 16})}, {weights({16, 48}), weights({48})}},
    };
}

Forms arithmetic() {
    Forms forms{
        {"Eltwise", {{"coeff", {0.5, -2, 1}}}, {picture(), picture(), picture()}},
        {"Eltwise", {{"output_channels_mode", "input_0_truncate"}}, {picture(8), picture(4), picture(9)}},
        {"Eltwise", {{"output_channels_mode", "max_input_channels"}}, {picture(3), picture(5)}},
        {"Eltwise", {{"operation", "max"}, {"output_channels_mode", "input_0"}}, {picture(5), picture(3)}},
        {"Eltwise", {{"operation", "prod"}}, {picture(4, 1, 1), picture()}},
        {"NaryEltwise", {{"operation", "mean"}}, {picture(), uniform({4, 1, 9}), picture()}},
        {"NaryEltwise", {{"operation", "where"}}, {truths({3, 5}), uniform({3, 5}), uniform({1, 5})}},
        {"NaryEltwise", {{"operation", "mod"}}, {wholeNumbers({3, 5}, -9, 9), wholeNumbers({3, 5}, 1, 5)}},
        {"NaryEltwise", {{"operation", "equal"}}, {wholeNumbers({3, 5}, 0, 3), wholeNumbers({1, 5}, 0, 3)}},
        {"Scale", {{"bias_term", 1}}, {picture()}, {weights({4}), weights({4})}},
        {"Scale", {{"axis", 2}}, {picture()}, {weights({7, 9})}},
        {"Scale", {{"axis", 0}}, {picture(), uniform({2, 4})}},
        {"Scale", {{"bias_term", 1}}, {picture()}, {weights({4})}},
        {"Shift", {}, {picture()}, {weights({2, 4})}},
        {"Compare", {{"mode", "greater"}}, {picture()}, {weights({2, 4, 7, 9})}},
        {"Arg", {{"op", "max"}, {"axis", 1}, {"keepdims", 0}}, {picture()}},
        {"Arg", {{"op", "min"}, {"axis", 1}, {"select_last_index", 1}}, {wholeNumbers({3, 9}, 0, 3, CV_32F)}},
        {"CumSum",
         {{"axis", kVersion >= 413 ? 2 : 3}, {"reverse", 1}},
         {picture()}},  // 4.6 sums only the last axis right
    };
    for (const char* operation : {"sum", "prod", "div", "max", "min"})
        forms.push_back({"Eltwise", {{"operation", operation}}, {picture(), positive({2, 4, 7, 9})}});
    for (const char* operation : {"add", "sub", "mul", "div", "pow", "max", "min", "fmod", "greater", "lessorequal"})
        forms.push_back({"NaryEltwise", {{"operation", operation}}, {positive({2, 1, 5}), positive({3, 1})}});
    for (const char* operation : {"and", "or", "xor"}) {
        if (kVersion >= 500)
            forms.push_back({"NaryEltwise", {{"operation", operation}}, {truths({3, 5}), truths({3, 5})}});
    }
    const bool byAxes = kVersion >= 408;
    for (const char* reduce :
         {"max", "min", byAxes ? "mean" : "ave", "sum", "sum_square", "l1", "l2", "prod", "log_sum", "log_sum_exp"}) {
        const Parameters axes = byAxes ? Parameters{{"axes", {0, -1}}, {"keepdims", 0}}
                                       : Parameters{{"deleted_dims", {2, 3}}, {"target_dims", {2, 4}}};
        forms.push_back({"Reduce", joined(axes, {{"reduce", reduce}}), {positive({2, 4, 2, 3})}});
    }
    return forms;
}

Forms normalizations() {
    return {
        {"BatchNorm", {}, {picture()}, {weights({4}), positive({4}), positive({2})}},
        {"BatchNorm",
         {{"has_weight", 1}, {"has_bias", 1}, {"eps", 0.01}},
         {picture()},
         {weights({4}), positive({4}), weights({4}), weights({4})}},
        {"BatchNorm", {{"has_bias", 1}}, {uniform({3, 4})}, {weights({4}), positive({4}), weights({4})}},
        {"MVN", {}, {picture()}},
        {"MVN", {{"across_channels", 1}, {"normalize_variance", 0}}, {picture()}},
        {"LRN", {{"local_size", 3}, {"alpha", 0.9}, {"bias", 2}}, {picture()}},
        {"LRN", {{"norm_region", "WITHIN_CHANNEL"}, {"alpha", 0.1}, {"norm_by_size", 0}}, {picture()}},
        {"Normalize", {{"across_spatial", 0}}, {picture()}, {positive({4, 1})}},
        {"NormalizeBBox", {{"p", 1}, {"start_axis", 2}, {"end_axis", 3}}, {picture()}, {positive({1, 1})}},
        {"NormalizeBBox", {{"p", 3}}, {picture()}},
        {"LayerNormalization", {{"axis", 2}}, {picture()}, {positive({7, 9}), weights({7, 9})}},
        {"LayerNormalization", {{"axis", 3}}, {picture(), positive({9})}},
        {"InstanceNormalization", {}, {picture(), positive({4}), weights({4})}},
        {"GroupNormalization", {{"num_groups", 2}}, {picture(), positive({4}), weights({4})}},
        {"DataAugmentation",
         {},
         {uniform({1, 3, 6, 6})},
         {weights({1, 1, 1, 1}), weights({1, 3, 6, 6}), weights({1, 3, 1, 1})}},
    };
}

Forms shapes() {
    return {
        {"Concat", {{"axis", -1}}, {picture(), picture(4, 7, 2)}},
        {"Concat", {{"padding", 1}, {"padding_value", 3}}, {picture(2, 4, 9), picture(3, 7, 6)}},
        {"Const", {}, {}, {weights({2, 3})}},
        {"RandomNormalLike", {{"seed", 7}, {"mean", 1}}, {picture()}},
        {"Crop", {{"offset", {1, 2}}}, {picture(), picture(1, 3, 5)}},
        {"Crop", {{"axis", 1}, {"offset", 1}}, {picture(), picture(2, 3, 5)}},
        {"Slice", {}, {picture()}, {}, 2},
        {"Slice", {{"axis", 3}, {"slice_point", {2, 7}}}, {picture()}},
        {"Slice", {{"begin", {0, 1, 2}}, {"size", {1, -1, 3}}}, {picture()}},
        {"Slice", {{"begin", {0, 0, 1, -8}}, {"end", {2, 4, 7, 9}}, {"steps", {1, 2, 3, 2}}}, {picture()}},
        {"Split", {{"top_count", 3}}, {picture()}},
        {"Flatten", {{"axis", 1}, {"end_axis", 2}}, {picture()}},
        {"Reshape", {{"dim", {0, -1, 3}}}, {picture()}},
        {"Permute", {{"order", {0, 2, 3, 1}}}, {picture()}},
        {"Permute", {}, {picture()}},
        {"Padding", {{"paddings", {1, 0, 2, 1}}, {"input_dims", 3}, {"value", 5}}, {picture()}},
        {"Padding", {{"paddings", {0, 0, 0, 0, 1, 2, 3, 0}}, {"type", "reflect"}}, {picture()}},
        {"Reorg", {}, {picture(4, 6, 8)}},
        {"ShuffleChannel", {{"group", 2}}, {picture(6)}},
        {"DepthToSpace", {{"blocksize", 2}}, {picture(8)}},
        {"DepthToSpace", {{"blocksize", 2}, {"mode", "CRD"}}, {picture(8)}},
        {"SpaceToDepth", {{"blocksize", 2}}, {picture(3, 6, 8)}},
        {"Expand", {{"shape", {2, 3, 1}}}, {uniform({1, 5})}},
        {"Tile", {{"repeats", {2, 2, 3}}}, {uniform({2, 3, 4})}},
        {"Cast", {{"outputType", CV_32F}}, {wholeNumbers({3, 5}, -9, 9)}},
        {"Gather", {{"axis", 2}}, {picture(), wholeNumbers({2, 3}, -7, 7)}},
        {"GatherElements", {{"axis", 1}}, {uniform({3, 5}), wholeNumbers({3, 4}, -5, 5)}},
        {"GatherND", {}, {uniform({3, 3, 5}), wholeNumbers({4, 2}, 0, 3)}},
        {"Scatter",
         {{"axis", 1}, {"reduction", "add"}},
         {uniform({3, 5}), wholeNumbers({3, 4}, 0, 5), uniform({3, 4})}},
        {"ScatterND", {}, {uniform({4, 5}), withDepth(numbers({2, 1}, {3, 1}), CV_32S), uniform({2, 5})}},
        {"TopK", {{"k", 3}, {"axis", 2}, {"largest", 0}}, {picture()}},
    };
}

Forms samplers() {
    Forms forms{
        {"Resize", {{"interpolation", "nearest"}, {"zoom_factor", 2}}, {picture()}},
        {"Resize", {{"interpolation", "opencv_linear"}}, {picture(), picture(1, 4, 20)}},
        {"Interp", {{"height", 19}, {"width", 5}}, {picture()}},
        {"CropAndResize",
         {{"width", 4}, {"height", 3}},
         {uniform({1, 3, 7, 9}), numbers({1, 1, 2, 7}, {0, 1, 1, 0, 0, 1, 1, 0, 2, 1, 0.2F, 0.1F, 0.7F, 0.9F})}},
        {"Accum", {}, {uniform({1, 2, 4, 5}), uniform({1, 3, 7, 9})}},
        {"Accum", {{"have_reference", "true"}}, {uniform({1, 2, 4, 5}), uniform({1, 3, 7, 9})}},
        {"FlowWarp", {}, {picture(), uniform({2, 2, 7, 9}, -3, 3)}},
        {"Correlation",
         {{"pad", 4}, {"max_displacement", 4}, {"kernel_size", 1}, {"stride_2", 2}},
         {picture(), picture()}},
        {"Correlation",
         {{"pad", 1}, {"max_displacement", 3}, {"kernel_size", 3}, {"stride_1", 2}, {"stride_2", 2}},
         {picture(3, 11, 12), picture(3, 11, 12)}},
    };
    for (const char* filter : {"nearest", "bilinear"}) {
        for (const char* mode : {"neither", "align_corners", "half_pixel_centers"})
            forms.push_back(
                {"Resize", {{"interpolation", filter}, {mode, 1}, {"height", 21}, {"width", 6}}, {picture()}});
    }
    return forms;
}

Forms recurrences() {
    const auto blobs = [](int gates, int directions, int states) {
        std::vector<Mat> all{weights({directions * gates * 4, 4}), weights({directions * gates * 4, 6}),
                             weights({1, directions * gates * 4 * (gates == 3 ? 2 : 1)})};
        while (states-- > 0) all.push_back(weights({directions * 2, 4}));
        return all;
    };
    const Mat sequence = uniform({3, 2, 6});
    return {
        {"LSTM", {{"produce_cell_output", 1}, {"bidirectional", 1}}, {sequence}, blobs(4, 2, 2)},
        {"LSTM",
         {{"reverse", 1}, {"forget_bias", 1}, {"use_cell_clip", 1}, {"cell_clip", 0.1}, {"use_peephole", 1}},
         {sequence},
         joined(blobs(4, 1, 2), {weights({4, 4}), weights({4, 4}), weights({4, 4})})},
        {"LSTM", {{"use_timestamp_dim", 0}}, {uniform({2, 6})}, blobs(4, 1, 2)},
        {"LSTM",
         {{"is_onnx", 1}, {"produce_cell_output", 1}, {"bidirectional", 1}, {"hidden_size", 4}},
         {sequence},
         joined(blobs(4, 2, 0), blobs(4, 2, 2))},
        {"GRU", {}, {sequence}, blobs(3, 1, 1)},
        {"GRU", {{"bidirectional", 1}, {"direction", "bidirectional"}}, {sequence}, blobs(3, 2, 1)},
    };
}

/// 60 boxes, and their variances.
Mat priors(float side) {
    Mat all = uniform({2, 60, 4}, 0.1, 0.2);
    for (int box = 0; box < 60; ++box) {
        auto* corners = all.ptr<float>(0, box);
        for (int i = 0; i < 4; ++i)
            corners[i] = side * (i < 2 ? theRNG().uniform(0.F, 0.8F) : corners[i - 2] / side + 2 * corners[i]);
    }
    return all.reshape(1, {1, 2, 240});
}

Forms detectors() {
    const Mat image = uniform({1, 3, 60, 80});
    const auto output = [&](const Parameters& parameters, int batch, int located, float side) {
        const Parameters common{{"num_classes", 4}, {"share_location", located == 1 ? 1 : 0}, {"nms_threshold", 0.3}};
        const bool hasVariances = !layerParams(parameters).has("variance_encoded_in_target");
        const Mat given = priors(side)({Range::all(), Range(0, hasVariances ? 2 : 1), Range::all()}).clone();
        return LayerForm{"DetectionOutput",
                         joined(common, parameters),
                         {uniform({batch, 240 * located}), uniform({batch, 240}, 0, 1), given, image}};
    };
    const auto region = [&](const Parameters& parameters, const std::vector<Mat>& inputs) {
        return LayerForm{
            "Region", joined(Parameters{{"anchors", 2}, {"classes", 3}}, parameters), inputs, {uniform({1, 4}, 1, 3)}};
    };
    Forms forms{
        {"PriorBox",
         {{"min_size", {10, 20}},
          {"max_size", {15, 30}},
          {"aspect_ratio", {1, 2, 3}},
          {"variance", {0.1, 0.1, 0.2, 0.2}}},
         {picture(), image}},
        {"PriorBoxClustered",
         {{"width", {5, 9}},
          {"height", {7, 3}},
          {"variance", 0.3},
          {"step_h", 8},
          {"step_w", 6},
          {"offset_h", {0.2, 0.7}},
          {"offset_w", {0.1, 0.6}},
          {"clip", 0},
          {"normalized_bbox", 0}},
         {picture(), image}},
        output(
            {{"background_label_id", 0}, {"keep_top_k", 20}, {"code_type", "CENTER_SIZE"}, {"top_k", 30}, {"clip", 1}},
            1, 1, 1),
        output(
            {{"background_label_id", 2}, {"keep_top_k", 200}, {"code_type", "CORNER"}, {"confidence_threshold", 0.8}},
            3, 4, 1),
        output({{"background_label_id", 0},
                {"keep_top_k", 25},
                {"code_type", "CENTER_SIZE"},
                {"group_by_classes", 1},
                {"loc_pred_transposed", 1},
                {"normalized_bbox", 0},
                {"clip", 1},
                {"variance_encoded_in_target", 1}},
               2, 1, 70),
        output({{"background_label_id", 0}, {"keep_top_k", 5}, {"code_type", "CORNER"}, {"confidence_threshold", 2}}, 1,
               1, 1),
        {"Proposal",
         {{"ratio", {0.5, 1, 2}}, {"scale", {1, 2}}, {"pre_nms_topn", 100}, {"post_nms_topn", 90}, {"nms_thresh", 0.5}},
         {uniform({1, 12, 4, 5}, 0, 1), weights({1, 24, 4, 5}), numbers({1, 3}, {60, 80, 1.6F})}},
        region({{"softmax", 1}, {"thresh", 0.1}, {"classfix", -1}}, {uniform({2, 5, 6, 16})}),
        region({{"logistic", 1}, {"nms_threshold", 0}, {"scale_x_y", 1.1}}, {uniform({1, 5, 6, 16}), image}),
    };
    // Before, it leaves the objectness unwritten.
    if (kVersion >= 408)
        forms.push_back(
            region({{"logistic", 1}, {"new_coords", 1}, {"nms_threshold", 0.2}}, {uniform({1, 5, 6, 16}, 0, 1)}));
    return forms;
}

}  // namespace

dnn::LayerParams layerParams(const Parameters& parameters, const std::vector<Mat>& blobs) {
    dnn::LayerParams params;
    for (const auto& [name, value] : parameters) params.set<dnn::DictValue>(name, value);
    for (const Mat& blob : blobs) params.blobs.push_back(blob.clone());
    return params;
}

std::vector<LayerForm> layerForms() {
    setRNGSeed(1);
    Forms forms;
    for (const auto family :
         {activations, windows, products, arithmetic, normalizations, shapes, samplers, recurrences, detectors})
        forms = joined(forms, family());
    std::erase_if(forms, [](const LayerForm& form) { return !dnn::LayerFactory::isLayerRegistered(form.type); });
    return forms;
}

dnn::Net netOf(const LayerForm& form) {
    dnn::Net net;
    dnn::LayerParams params = layerParams(form.parameters, form.blobs);
    const int id = net.addLayer("layer", form.type, params);
    for (int port = 0; port < form.readOutputs; ++port) net.registerOutput("output" + std::to_string(port), id, port);
    std::vector<String> names(std::max<std::size_t>(form.inputs.size(), 1));
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = "input" + std::to_string(i);
    net.setInputsNames(names);
    if (form.inputs.empty()) {  // OpenCV wants one
        net.registerOutput("echo", 0, 0);
        net.setInput(randomBlob());
    }
    for (int i = 0; i < std::ssize(form.inputs); ++i) net.connect(0, i, id, i);
    for (int i = 0; i < std::ssize(form.inputs); ++i) net.setInput(form.inputs[i], names[i]);
    return net;
}

}  // namespace cv::dnn_cuda::test
