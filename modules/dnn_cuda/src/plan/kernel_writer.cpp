#include "plan/kernel_writer.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/arithmetic.hpp"
#include "support/digest.hpp"

namespace cv::dnn_cuda {
namespace {

bool needsWideIndex(const Step& step) {
    // Half of an int's range, so that a block's overhang and a window's padding fit too.
    constexpr std::int64_t kLimit = 1 << 30;
    return elementCount(step.expression.shape) > kLimit ||
           std::ranges::any_of(joined(step.reads(), {step.output}), [](const Place& place) {
               const auto [first, end] = place.layout.bounds();
               return end - first > kLimit || elementCount(place.shape()) > kLimit;
           });
}

}  // namespace

KernelWriter::KernelWriter(std::string_view header, std::string_view function, int threads)
    : header_(header), function_(function), threads_(threads) {
    constant("kThreads", threads);
}

KernelWriter& KernelWriter::constant(std::string_view name, std::int64_t value) {
    return enumerator(name, std::to_string(value));
}

KernelWriter& KernelWriter::flag(std::string_view name, bool value) {
    return enumerator(name, value ? "true" : "false");
}

KernelWriter& KernelWriter::enumerator(std::string_view name, std::string_view value) {
    config_ += fmt::format("static constexpr auto {} = {};\n", name, value);
    return *this;
}

KernelWriter& KernelWriter::alias(std::string_view name, std::string_view type) {
    config_ += fmt::format("using {} = {};\n", name, type);
    return *this;
}

KernelWriter& KernelWriter::taps(std::string_view name, const Shape& extents) {
    return alias(name, fmt::format("Taps<{}>", fmt::join(extents, ", ")));
}

KernelWriter& KernelWriter::residentBlocks(int blocks) {
    residentBlocks_ = blocks;
    return *this;
}

KernelWriter& KernelWriter::clusterOf(int blocks) {
    clusterBlocks_ = blocks;
    return *this;
}

KernelLaunch KernelWriter::finish(const Step& step, const Walk& walk, Arguments arguments, std::int64_t blocks,
                                  std::size_t sharedBytes) const {
    const Body body = writeBody(step, walk);
    arguments.close().append(body.arguments).upcoming(blocks).close();
    std::string structure(function_);
    structure[0] = static_cast<char>(std::toupper(structure[0]));
    const std::string settings = needsWideIndex(step) ? "#define DNN_CUDA_WIDE_INDEX\n" : "";
    const std::string declarations = fmt::format(
        R"(using namespace cv::dnn_cuda::kernels;
struct Config {{
static constexpr int kRank = {rank};
{config}}};
{body}using Parameter = Call<{structure}Arguments<Config>, Body>;
static_assert(sizeof(Parameter) == {bytes});
extern "C" __global__ void {cluster}__launch_bounds__(Config::kThreads{resident}))",
        fmt::arg("cluster", clusterBlocks_ > 1 ? fmt::format("__cluster_dims__({}) ", clusterBlocks_) : ""),
        fmt::arg("resident", residentBlocks_ > 0 ? fmt::format(", {}", residentBlocks_) : ""),
        fmt::arg("rank", walk.space.rank()), fmt::arg("config", config_), fmt::arg("body", body.text),
        fmt::arg("structure", structure), fmt::arg("bytes", arguments.bytes()));
    std::string name = fmt::format("{}_{}", function_, digestOf(settings + declarations).hex());
    std::string text = fmt::format(
        R"(#include "{header}"
namespace of_{name} {{
{declarations} {name}(const __grid_constant__ Parameter call) {{
call.upcoming.prefetch();
{function}<Config>(call.arguments, call.body);
}}
}}
)",
        fmt::arg("header", header_), fmt::arg("name", name), fmt::arg("declarations", declarations),
        fmt::arg("function", function_));
    return {{std::move(text), std::move(name), settings},
            {.grid = narrow<unsigned>(narrow<int>(blocks)),
             .block = narrow<unsigned>(threads_),
             .sharedBytes = sharedBytes},
            std::move(arguments)};
}

}  // namespace cv::dnn_cuda
