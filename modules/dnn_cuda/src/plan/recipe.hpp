#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "opencv2/dnn_cuda/csl/device.hpp"
#include "opencv2/dnn_cuda/csl/launch.hpp"
#include "plan/arguments.hpp"

namespace cv::dnn_cuda {

struct KernelSource {
    std::string text;
    std::string name;  ///< of its `extern "C"` function
};

struct KernelLaunch {
    KernelSource source;
    csl::ExecutionPolicy policy;
    Arguments arguments;
};

using LibraryLaunch = std::function<void(const Addresses&, csl::StreamView)>;
using Launch = std::variant<KernelLaunch, LibraryLaunch>;

/// One way to run a step: launches that follow each other.
struct Recipe {
    std::vector<Launch> launches;
    std::size_t scratchBytes = 0;

    Recipe() = default;
    Recipe(KernelLaunch launch) { launches.emplace_back(std::move(launch)); }
};

/// Names a Recipe, in a form that can be stored and applied to a step of another size.
struct Choice {
    std::string family;
    Ints parameters;

    bool operator==(const Choice&) const = default;
    [[nodiscard]] std::string describe() const { return parameters.empty() ? family : family + toString(parameters); }
};

/// The GPU that is planned for. It need not be present.
using Machine = csl::DeviceInfo;

}  // namespace cv::dnn_cuda
