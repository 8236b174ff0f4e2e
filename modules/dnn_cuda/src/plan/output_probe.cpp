#include "plan/output_probe.hpp"

#include <algorithm>
#include <cmath>

namespace cv::dnn_cuda {

std::vector<double> probeOutput(Launcher& launcher, const Step& step, const Recipe& recipe, const Bindings& bindings) {
    constexpr std::int64_t kMostElements = 1 << 16;
    const auto [first, end] = step.output.layout.bounds();
    const std::int64_t count = std::min(end - first, kMostElements);
    const DataType type = step.output.type;
    const csl::Span<std::byte> window(
        csl::DevicePtr(bindings.buffers[step.output.buffer] + (end - count) * sizeOf(type)), count * sizeOf(type));
    const Tensor saved = Tensor::zeros(type, Shape{count});
    const Tensor written = Tensor::zeros(type, Shape{count});
    std::ranges::fill(written.bytes(), std::byte{0xff});

    const csl::StreamView stream = launcher.stream();
    csl::copy(saved.bytes(), window, stream);
    csl::copy(window, written.bytes(), stream);
    launcher.enqueue(recipe, bindings.addresses(launcher.reserveScratch(recipe.scratchBytes)));
    csl::copy(written.bytes(), window, stream);
    stream.synchronize();
    csl::copy(window, saved.bytes(), stream);
    stream.synchronize();
    return written.values<double>();
}

bool probesAgree(const Step& step, const std::vector<double>& a, const std::vector<double>& b) {
    double difference = 0;
    double size = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (std::isfinite(a[i]) != std::isfinite(b[i])) return false;
        if (!std::isfinite(a[i])) continue;
        difference += (a[i] - b[i]) * (a[i] - b[i]);
        size += a[i] * a[i];
    }
    const bool coarse =
        sizeOf(step.output.type) == 2 || std::ranges::count(step.inputs, DataType::Half, &Place::type) > 0;
    return std::sqrt(difference) <= (coarse ? 4e-3 : 1e-5) * std::sqrt(size);
}

}  // namespace cv::dnn_cuda
