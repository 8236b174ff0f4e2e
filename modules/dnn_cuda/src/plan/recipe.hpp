#pragma once

#include <array>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "opencv2/dnn_cuda/csl/device.hpp"
#include "opencv2/dnn_cuda/csl/launch.hpp"
#include "plan/arguments.hpp"

namespace cv::dnn_cuda {

struct KernelSource {
    std::string text;      ///< can follow that of any other kernel with the same settings
    std::string name;      ///< of its `extern "C"` function; no other kernel has it
    std::string settings;  ///< macros, which come first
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
struct Machine : csl::DeviceInfo {
    /// By size, the multiprocessors that clusters can't use, since the groups that they come in don't divide so.
    std::array<int, 9> leftOverByClusters{0, 0, 0, 15, 12, 22, 30, 27, 12};
};

}  // namespace cv::dnn_cuda
