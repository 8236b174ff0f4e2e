#include "ops/window.hpp"

#include <algorithm>

namespace cv::dnn_cuda {

namespace {

// Far above real use, and small enough that products of two fit in an int.
constexpr std::int64_t kLargest = 1 << 15;

void requireWithin(std::string_view name, const Ints& values, std::size_t count, std::int64_t lowest) {
    if (values.size() != count || std::ranges::any_of(values, [&](auto v) { return v < lowest || v > kLargest; }))
        fail("its {} are {}, but must be {} numbers from {} to {}", name, toString(values), count, lowest, kLargest);
}

}  // namespace

PaddedWindow PaddedWindow::of(const NodeContext& c, const Shape& extents) {
    const std::size_t rank = extents.size();
    requireWithin("window's extents", extents, rank, 1);
    const auto attribute = [&](std::string_view name, std::size_t count, std::int64_t fallback) {
        const Ints given = c.integers(name);
        return given.empty() ? Ints(count, fallback) : given;
    };
    const Ints pads = attribute("pads", 2 * rank, 0);
    const auto middle = pads.begin() + std::ssize(pads) / 2;
    PaddedWindow padded{
        {extents, attribute("strides", rank, 1), attribute("dilations", rank, 1), {pads.begin(), middle}},
        {middle, pads.end()}};
    padded.requireSound();
    return padded;
}

void PaddedWindow::requireSound() const {
    const std::size_t rank = window.extents.size();
    if (elementCount(window.extents) == 0) fail("its window {} is empty", toString(window.extents));
    requireWithinLimits(window.extents);
    requireWithin("strides", window.strides, rank, 1);
    requireWithin("dilations", window.dilations, rank, 1);
    requireWithin("pads", joined(window.pads, padsAfter), 2 * rank, 0);
}

void PaddedWindow::padEvenly(int axis, std::int64_t total, std::string_view autoPad) {
    const std::int64_t half = total >> 1;
    window.pads[axis] = autoPad == "SAME_UPPER" ? half : total - half;
    padsAfter[axis] = total - window.pads[axis];
}

std::string_view autoPadOf(const NodeContext& c) {
    return c.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

SlidingWindow::SlidingWindow(const NodeContext& c, const Shape& extents, const Shape& input)
    : PaddedWindow(of(c, extents)) {
    if (extents.size() != input.size()) fail("a window of {} can't slide over {}", toString(extents), toString(input));
    requireWithinLimits(input);
    const std::string_view autoPad = autoPadOf(c);
    for (int axis = 0; axis < window.rank(); ++axis) {
        const std::int64_t stride = window.strides[axis];
        if (autoPad != "NOTSET") {
            const std::int64_t same = (ceilDiv(input[axis], stride) - 1) * stride + reach(axis) - input[axis];
            padEvenly(axis, autoPad == "VALID" ? 0 : std::max<std::int64_t>(same, 0), autoPad);
        }
        const std::int64_t overhang = c.flag("ceil_mode") && autoPad == "NOTSET" ? stride - 1 : 0;
        const std::int64_t room = window.pads[axis] + input[axis] + padsAfter[axis] - reach(axis) + overhang;
        if (room < 0) fail("a window of {} does not fit in {}", toString(extents), toString(input));
        std::int64_t count = room / stride + 1;
        if (overhang > 0 && (count - 1) * stride >= window.pads[axis] + input[axis])
            --count;  // it would start in the padding
        positions.push_back(count);
    }
}

}  // namespace cv::dnn_cuda
