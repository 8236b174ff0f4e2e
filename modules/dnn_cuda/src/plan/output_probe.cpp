#include "plan/output_probe.hpp"

#include <algorithm>
#include <cmath>

namespace cv::dnn_cuda {

namespace {

/// The end of a tensor, within a short stretch of memory.
Layout tailOf(Layout layout) {
    constexpr std::int64_t kLongestStretch = 1 << 16;
    for (const int axis : layout.axisOrder()) {
        const std::int64_t kept = std::clamp<std::int64_t>(
            kLongestStretch / std::max<std::int64_t>(layout.strides[axis], 1), 1, layout.shape[axis]);
        layout = layout.sliced(axis, layout.shape[axis] - kept, kept);
    }
    return layout;
}

}  // namespace

std::vector<double> probeOutput(Launcher& launcher, const Step& step, const Recipe& recipe, const Bindings& bindings) {
    const DataType type = step.output.type;
    Layout tail = tailOf(step.output.layout);
    const auto [first, end] = tail.bounds();
    tail.offset -= first;
    const Tensor stretch = Tensor::zeros(type, Shape{end - first});
    const csl::Span<std::byte> onDevice(csl::DevicePtr(bindings.buffers[step.output.buffer] + first * sizeOf(type)),
                                        stretch.bytes().size());
    const csl::StreamView stream = launcher.stream();
    const auto download = [&] {
        csl::copy(stretch.bytes(), onDevice, stream);
        stream.synchronize();
    };
    // Between the output's elements may lie others of a concat, even the step's own input.
    download();
    copyElements(stretch.withLayout(tail),
                 Tensor::of(type, {}, std::vector<double>{NAN}).withLayout({tail.shape, Ints(tail.rank())}));
    csl::copy(onDevice, stretch.bytes(), stream);
    stream.synchronize();
    launcher.enqueue(recipe, bindings.addresses(launcher.reserveScratch(recipe.scratchBytes)));
    download();
    return stretch.withLayout(tail).values<double>();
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
    if (sizeOf(step.output.type) == 1)
        return std::sqrt(difference) <= 4e-3 * std::sqrt(size);  // a tie may fall either way
    const bool coarse = sizeOf(step.output.type) == 2 || std::ranges::any_of(step.inputs, [](const Place& input) {
                            return input.type == DataType::Half || input.isTf32;
                        });
    return std::sqrt(difference) <= (coarse ? 4e-3 : 1e-5) * std::sqrt(size);
}

}  // namespace cv::dnn_cuda
