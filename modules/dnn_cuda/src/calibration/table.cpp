// The format is described in docs/int8.md. Every later release must open each version of it.
#include "engine/codec.hpp"
#include "support/fail.hpp"
#include "support/replace_file.hpp"
#include "support/snapshot.hpp"

namespace cv::dnn_cuda {
namespace {

constexpr std::string_view kFormat = "dnn_cuda calibration";
constexpr int kVersion = 1;

Calibration parseTable(std::string_view text) {
    constexpr int kDeepest = 8;
    constexpr int kMostObjects = 64;  // the parser looks at all of its siblings after each
    int objects = 0;
    const auto limitDepth = [&](int depth, Json::parse_event_t event, const Json&) {
        if (depth > kDeepest || (event == Json::parse_event_t::object_start && ++objects > kMostObjects))
            fail("it is no calibration table");
        return true;
    };
    const Json json = Json::parse(text, limitDepth);
    if (!json.is_object() || json.value("format", Json()) != kFormat) fail("it is no calibration table");
    if (json.at("version") != kVersion)
        fail("its format has version {}, but this release reads only up to {}", json["version"].dump(), kVersion);
    return decodeCalibration(json.at("ranges"));
}

}  // namespace

Calibration Calibration::load(const std::filesystem::path& file) {
    const Snapshot content = Snapshot::ofFile(file, limits::kTableBytes);
    return withContext([&] { return fmt::format("can't load '{}'", file.string()); },
                       [&] {
                           try {
                               return parseTable(content.bytes());
                           } catch (const Json::exception& error) {
                               fail("it is no calibration table, or is damaged: {}", error.what());
                           }
                       });
}

void Calibration::save(const std::filesystem::path& file) const {
    try {
        const Json json{{"format", kFormat}, {"version", kVersion}, {"ranges", encodeCalibration(*this)}};
        replaceFile(file, {json.dump(1), "\n"}, Keeping::Document);
    } catch (const Json::exception& error) {
        fail("can't save '{}': {}", file.string(), error.what());
    }
}

}  // namespace cv::dnn_cuda
