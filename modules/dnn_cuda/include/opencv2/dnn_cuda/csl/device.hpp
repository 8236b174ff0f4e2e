#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "opencv2/dnn_cuda/csl/handle.hpp"

namespace cv::dnn_cuda::csl {

/// The oldest supported architecture, as 10 * major + minor.
inline constexpr int kOldestArchitecture = 75;

struct DeviceInfo {
    std::string name;
    int architecture = 0;  ///< 10 * major + minor
    int multiprocessors = 0;
    std::size_t sharedBytesPerBlock = 0;  ///< with the opt-in
};

[[nodiscard]] DeviceInfo describeDevice(int device);
[[nodiscard]] int currentDevice();

/// The bytes that are left on the current device.
[[nodiscard]] std::size_t freeMemory();

/// Why a device can't be used, or nothing if it can. A negative one is the calling thread's. Creates no context.
[[nodiscard]] std::optional<std::string> whyNoDevice(int device = -1);

/// Makes a device current on this thread for the length of a scope, with a CaptureExemption.
class DeviceScope {
public:
    explicit DeviceScope(int device);
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope();

private:
    std::optional<int> previous_;
    std::optional<CaptureExemption> exemption_;
};

}  // namespace cv::dnn_cuda::csl
