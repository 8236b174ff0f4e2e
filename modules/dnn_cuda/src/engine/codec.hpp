// The index of an engine file as JSON values. Names and numbers that are written here are part of the format.
#pragma once

#include <array>
#include <span>

#include <nlohmann/json.hpp>

#include "engine/blob_list.hpp"
#include "engine/blueprint.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace cv::dnn_cuda {

/// The library would cast any number to any other.
template <class T, class = void>
struct CheckingSerializer : nlohmann::adl_serializer<T> {};

template <class T>
struct CheckingSerializer<T, std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>>
    : nlohmann::adl_serializer<T> {
    template <class Value>
    static void from_json(const Value& json, T& number) {
        number = json.is_number_unsigned() ? narrow<T>(json.template get_ref<const std::uint64_t&>())
                                           : narrow<T>(json.template get_ref<const std::int64_t&>());
    }
};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t, std::uint64_t, double,
                                  std::allocator, CheckingSerializer>;

[[nodiscard]] Json encodeModel(const Model& model, BlobList& blobs);
[[nodiscard]] Model decodeModel(const Json& json, const BlobList& blobs);

[[nodiscard]] Json encodeCalibration(const Calibration& calibration);
[[nodiscard]] Calibration decodeCalibration(const Json& json);
/// Without the device.
[[nodiscard]] Json encodeOptions(const Options& options);
[[nodiscard]] Options decodeOptions(const Json& json);
[[nodiscard]] Json encodeInterface(const Interface& interface);
[[nodiscard]] Interface decodeInterface(const Json& json);

[[nodiscard]] inline std::string_view encodeType(DataType type) { return nameOf(type); }
[[nodiscard]] DataType decodeType(const Json& json);

/// Null for nothing.
template <class T, class Encode>
[[nodiscard]] Json encodeOptional(const std::optional<T>& value, const Encode& encode) {
    return value ? Json(encode(*value)) : Json();
}

template <class Decode>
[[nodiscard]] auto decodeOptional(const Json& json, const Decode& decode) {
    return json.is_null() ? std::nullopt : std::optional(decode(json));
}

}  // namespace cv::dnn_cuda
