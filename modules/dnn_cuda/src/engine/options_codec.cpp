#include "engine/codec.hpp"

namespace cv::dnn_cuda {
namespace {

using namespace std::string_view_literals;

/// The names of an enumeration's values, in their order.
template <class Enum, std::size_t Count>
struct Names {
    std::array<std::string_view, Count> names;

    std::string_view operator()(Enum value) const { return names.at(static_cast<std::size_t>(value)); }
    Enum operator()(const Json& json) const {
        return static_cast<Enum>(parseChoice("a value", json.get<std::string>(), names));
    }
};

constexpr Names<Precision, 4> kPrecision{{"fp32"sv, "fp16"sv, "int8"sv, "tf32"sv}};
constexpr Names<Tuning, 3> kTuning{{"off"sv, "normal"sv, "thorough"sv}};
constexpr Names<Channels, 2> kChannels{{"first"sv, "last"sv}};
constexpr Names<Fit, 3> kFit{{"stretch"sv, "crop"sv, "letterbox"sv}};
constexpr Names<BoxLayout, 3> kBoxLayout{{"yolov8"sv, "yolov5"sv, "darknet"sv}};

Json encodeNormalization(const Normalization& normalization) {
    return {{"scale", normalization.scale}, {"mean", normalization.mean}};
}

Normalization decodeNormalization(const Json& json) { return {json.at("scale"), json.at("mean")}; }

Json encodePreprocessing(const Preprocessing& frames) {
    return {{"input", frames.input},
            {"fit", kFit(frames.fit)},
            {"swap_rb", frames.swapRB},
            {"normalization", encodeNormalization(frames.normalization)},
            {"border", frames.border}};
}

Preprocessing decodePreprocessing(const Json& json) {
    return {json.at("input"), kFit(json.at("fit")), json.at("swap_rb"), decodeNormalization(json.at("normalization")),
            json.at("border").get<std::array<double, 3>>()};
}

Json encodeDecoding(const BoxDecoding& boxes) {
    return {{"layout", kBoxLayout(boxes.layout)},
            {"score_threshold", boxes.scoreThreshold},
            {"nms_threshold", boxes.nmsThreshold},
            {"top_k", boxes.topK},
            {"max_boxes", boxes.maxBoxes},
            {"classes", boxes.classes},
            {"outputs", boxes.outputs}};
}

BoxDecoding decodeDecoding(const Json& json) {
    return {kBoxLayout(json.at("layout")), json.at("score_threshold"), json.at("nms_threshold"), json.at("top_k"),
            json.at("max_boxes"),          json.at("classes"),         json.at("outputs")};
}

}  // namespace

Json encodeCalibration(const Calibration& calibration) {
    Json ranges = Json::object();
    for (const auto& [name, range] : calibration.ranges) ranges[name] = {range.lowest, range.highest};
    return ranges;
}

Calibration decodeCalibration(const Json& json) {
    Calibration calibration;
    for (const auto& [name, range] : json.get<std::map<std::string, std::array<double, 2>>>())
        calibration.ranges[name] = {range[0], range[1]};
    return calibration;
}

Json encodeOptions(const Options& options) {
    Json shapes = Json::object();
    for (const auto& [name, range] : options.shapes)
        shapes[name] = {{"min", range.min}, {"opt", range.opt}, {"max", range.max}, {"step", range.step}};
    Json json{
        {"precision", kPrecision(options.precision)}, {"tuning", kTuning(options.tuning)},   {"strict", options.strict},
        {"workspace_limit", options.workspaceLimit},  {"memory_limit", options.memoryLimit}, {"shapes", shapes}};
    if (!options.calibration.ranges.empty()) json["calibration"] = encodeCalibration(options.calibration);
    if (options.loopLimit != Options().loopLimit) json["loop_limit"] = options.loopLimit;
    return json;
}

Options decodeOptions(const Json& json) {
    Options options{.precision = kPrecision(json.at("precision")),
                    .tuning = kTuning(json.at("tuning")),
                    .strict = json.at("strict"),
                    .workspaceLimit = json.at("workspace_limit"),
                    .memoryLimit = json.at("memory_limit")};
    for (const auto& [name, range] : json.at("shapes").items())
        options.shapes[name] = {range.at("min"), range.at("opt"), range.at("max"), range.at("step")};
    if (json.contains("calibration")) options.calibration = decodeCalibration(json["calibration"]);
    options.loopLimit = json.value("loop_limit", options.loopLimit);
    return options;
}

Json encodeInterface(const Interface& interface) {
    Json formats = Json::object();
    for (const auto& [name, format] : interface.formats) {
        formats[name] = {{"type", encodeOptional(format.type, encodeType)},
                         {"channels", encodeOptional(format.channels, kChannels)},
                         {"normalization", encodeNormalization(format.normalization)}};
    }
    return {{"model_channels", kChannels(interface.modelChannels)},
            {"outputs", interface.outputs},
            {"formats", formats},
            {"frames", encodeOptional(interface.frames, encodePreprocessing)},
            {"boxes", encodeOptional(interface.boxes, encodeDecoding)}};
}

Interface decodeInterface(const Json& json) {
    Interface interface{kChannels(json.at("model_channels")),
                        json.at("outputs"),
                        {},
                        decodeOptional(json.at("frames"), decodePreprocessing),
                        decodeOptional(json.at("boxes"), decodeDecoding)};
    for (const auto& [name, format] : json.at("formats").items()) {
        interface.formats[name] = {decodeOptional(format.at("type"), decodeType),
                                   decodeOptional(format.at("channels"), kChannels),
                                   decodeNormalization(format.at("normalization"))};
    }
    return interface;
}

}  // namespace cv::dnn_cuda
