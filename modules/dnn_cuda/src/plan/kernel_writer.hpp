#pragma once

#include <string>
#include <string_view>

#include "plan/body_writer.hpp"
#include "plan/recipe.hpp"

namespace cv::dnn_cuda {

/// Instantiates a template of kernels/: `function<Config>(FunctionArguments<Config>, Body)`.
class KernelWriter {
public:
    KernelWriter(std::string_view header, std::string_view function, int threads);

    /// Members of the Config.
    KernelWriter& constant(std::string_view name, std::int64_t value);
    KernelWriter& flag(std::string_view name, bool value);
    KernelWriter& enumerator(std::string_view name, std::string_view value);
    KernelWriter& alias(std::string_view name, std::string_view type);
    KernelWriter& alias(std::string_view name, DataType type) { return alias(name, deviceType(type)); }
    KernelWriter& taps(std::string_view name, const Shape& extents);

    /// Holds the compiler to the registers that let this many blocks share a multiprocessor.
    KernelWriter& residentBlocks(int blocks);

    KernelWriter& clusterOf(int blocks);

    /// `arguments` are the members of the function's own structure.
    [[nodiscard]] KernelLaunch finish(const Step& step, const Walk& walk, Arguments arguments, std::int64_t blocks,
                                      std::size_t sharedBytes = 0) const;

private:
    std::string_view header_;
    std::string_view function_;
    int threads_;
    int residentBlocks_ = 0;
    int clusterBlocks_ = 1;
    std::string config_;
};

}  // namespace cv::dnn_cuda
