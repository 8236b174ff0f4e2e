#include "support/settings.hpp"

#include <array>
#include <cstdlib>

#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda {
namespace {

using namespace std::string_view_literals;

// In the order of the enumerators.
constexpr std::array kPrecisions{"fp32"sv, "fp16"sv, "int8"sv, "tf32"sv};
constexpr std::array kTunings{"off"sv, "normal"sv, "thorough"sv};
constexpr std::array kOptimizations{
    "attention"sv,    "unread-rows"sv,    "row-tables"sv, "stem-widening"sv, "group-merging"sv,    "gates"sv,
    "norm-folding"sv, "affine-folding"sv, "hoisting"sv,   "integers"sv,      "split-reductions"sv, "fusion"sv,
    "siblings"sv,     "channels-last"sv,  "in-place"sv,   "memory-reuse"sv,  "branches"sv,         "host-narrowing"sv,
    "early-launch"sv, "libraries"sv,      "graphs"sv};

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool switchedOn(const char* name) {
    constexpr std::array kOffAndOn{"0"sv, "1"sv, "false"sv, "true"sv, "off"sv, "on"sv, "no"sv, "yes"sv};
    return !variable(name).empty() && parseChoice(name, variable(name), kOffAndOn) % 2 == 1;
}

int parseArchitecture(std::string_view text) {
    const auto number = parseCount(text.substr(text.starts_with("sm_") ? 3 : 0));
    if (!number) fail("DNN_CUDA_ARCH is '{}', but must be an architecture such as 86 or sm_86", text);
    return narrow<int>(*number);
}

}  // namespace

std::string_view nameOf(Precision precision) { return kPrecisions.at(static_cast<std::size_t>(precision)); }

Precision parsePrecision(std::string_view subject, std::string_view name) {
    return static_cast<Precision>(parseChoice(subject, name, kPrecisions));
}

Tuning parseTuning(std::string_view subject, std::string_view name) {
    return static_cast<Tuning>(parseChoice(subject, name, kTunings));
}

std::filesystem::path Settings::defaultCacheDirectory() {
    namespace fs = std::filesystem;
    if (const fs::path chosen = variable("DNN_CUDA_CACHE"); !chosen.empty()) return chosen;
    if (const fs::path caches = variable("XDG_CACHE_HOME"); !caches.empty()) return caches / "dnn_cuda";
    if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache" / "dnn_cuda";
    return {};
}

void Settings::select(std::string_view name) {
    constexpr std::array kNames{"fp32"sv, "fp16"sv, "reference"sv, "int8"sv, "tf32"sv};
    const std::string_view chosen = kNames[parseChoice("the target", name, kNames)];
    executor = chosen == "reference" ? Executor::Reference : Executor::Gpu;
    precision = executor == Executor::Gpu ? parsePrecision("the target", chosen) : Precision::Fp32;
}

Settings Settings::fromEnvironment(const Options& options) {
    Settings settings{options};
    settings.strict = switchedOn("DNN_CUDA_STRICT") || options.strict;
    settings.verbose = switchedOn("DNN_CUDA_VERBOSE");
    settings.cacheDirectory = defaultCacheDirectory();
    if (const auto name = variable("DNN_CUDA_FORCE"); !name.empty()) {
        withContext([] { return "DNN_CUDA_FORCE"; }, [&] { settings.select(name); });
        if (settings.executor == Executor::Reference) settings.precision = options.precision;
        settings.forced = true;
    }
    if (const auto name = variable("DNN_CUDA_TUNING"); !name.empty()) {
        settings.tuning = parseTuning("DNN_CUDA_TUNING", name);
    }
    for (const std::string_view name : splitAt(variable("DNN_CUDA_DISABLE"), ",; ")) {
        const auto one = static_cast<Optimization>(parseChoice("an item of DNN_CUDA_DISABLE", name, kOptimizations));
        settings.optimizations = settings.optimizations.without(one);
    }
    if (const auto text = variable("DNN_CUDA_LOOP_LIMIT"); !text.empty()) {
        const auto count = parseCount(text);
        if (!count) fail("DNN_CUDA_LOOP_LIMIT is '{}', but must be a whole number such as 5000000", text);
        settings.loopLimit = *count;
    }
    if (const auto name = variable("DNN_CUDA_ARCH"); !name.empty()) settings.architectureCap = parseArchitecture(name);
    return settings;
}

}  // namespace cv::dnn_cuda
